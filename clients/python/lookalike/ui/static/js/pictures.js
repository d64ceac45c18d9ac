// Example pictures: chosen, dropped or pasted. They stay in this tab's memory, and a history entry holds a token.

import { $, h } from "./dom.js";
import { complain } from "./status.js";

const MOST_MIB = 64;
const PREVIEW_SIDE = 96;
const kept = new Map();

/** Stands for a picture that a reload has taken. Its session has what it needs to go on. */
export const LOST = { token: "lost" };
export const pictureOf = (token) => kept.get(token) ?? LOST;

/** `region` is [left, top, right, bottom] as fractions. A format that only the server reads gets no preview. */
export async function keep(file, region = null) {
  const picture = {
    token: crypto.randomUUID(),
    file,
    region,
    preview: await previewOf(file, region).catch(() => null),
  };
  kept.set(picture.token, picture);
  return picture;
}

async function previewOf(file, region) {
  const bitmap = await createImageBitmap(file);
  const [left, top, right, bottom] = region ?? [0, 0, 1, 1];
  const [width, height] = [(right - left) * bitmap.width, (bottom - top) * bitmap.height];
  const scale = PREVIEW_SIDE / Math.max(width, height);
  const size = { width: Math.ceil(width * scale), height: Math.ceil(height * scale) };
  const canvas = h("canvas", { ...size, role: "img", "aria-label": "Your picture" });
  const context = canvas.getContext("2d");
  context.scale(scale, scale);
  context.drawImage(bitmap, -left * bitmap.width, -top * bitmap.height);
  return canvas;
}

export const encoded = (file) =>
  new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve(reader.result.split("base64,")[1] ?? "");
    reader.onerror = () => reject(reader.error);
    reader.readAsDataURL(file);
  });

export function onPicture(use) {
  async function take(file) {
    if (!file) return;
    if (file.size > MOST_MIB << 20)
      complain(`${file.name} is larger than ${MOST_MIB} MiB. Choose a smaller picture.`);
    else use(await keep(file));
  }
  $("#choose-picture").addEventListener("click", () => $("#file").click());
  $("#file").addEventListener("change", ({ target }) => {
    take(target.files[0]);
    target.value = "";
  });
  addEventListener("paste", (event) => {
    if (event.clipboardData.files.length) event.preventDefault();
    take(event.clipboardData.files[0]);
  });
  addEventListener("dragover", (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    $("#drop").hidden = false;
  });
  $("#drop").addEventListener("dragleave", () => ($("#drop").hidden = true));
  addEventListener("drop", (event) => {
    if (event.dataTransfer.files.length) event.preventDefault();
    $("#drop").hidden = true;
    take(event.dataTransfer.files[0]);
  });
}
