// From an address to its session, and from a session back to its query.

import { pin } from "./address.js";
import * as api from "./api.js";
import { encoded, LOST } from "./pictures.js";
import { stateOf } from "./query.js";

/** Resumes the session of this address or history entry, or else starts one. Null if there is no query. */
export async function findSession({ collection, method, words, likes, picture }) {
  const named = new URLSearchParams(location.search).get("session");
  const { session, marks } = history.state ?? {};
  if (named || session) {
    try {
      return await api.get("resume", { id: named || session });
    } catch (error) {
      if (named || error.reason !== "SESSION_NOT_FOUND") throw error;
    }
  }
  if (!words && !likes.length && !picture && !marks?.relevant.length) return null;
  if (picture === LOST && !marks?.relevant.length) {
    throw Object.assign(new Error("A picture is not kept after its search. Choose it again."), {
      status: 400,
    });
  }
  const example = picture?.file && { picture: await encoded(picture.file), region: picture.region };
  return api.post("start", { collection, method, words, likes, ...example, ...marks });
}

/** A link to a session has only the query as it was understood, which is itself a query but for pictures. */
export function queryBehind({ collection, method, understood }, asked) {
  if (asked.words || asked.likes.length || asked.picture) return { ...asked, collection, method };
  const words = understood.replace(/(^| AND )like\(a picture\)$/, "");
  const picture = words === understood ? null : LOST;
  return { collection, method, likes: [], picture, words: words === "like the ticked images" ? "" : words };
}

/** Makes reload and back return to this session. An address that could start it again stays as it is. */
export function remember(session, query) {
  const needsPin = query.picture || history.state?.marks;
  history.replaceState({ ...stateOf(query), session: session.id }, "");
  if (needsPin) pin(session);
}
