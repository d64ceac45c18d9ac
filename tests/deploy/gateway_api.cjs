// Reads a list of Gateway API objects as JSON, and prints a line for each fault against the API's schemas.
const { readFileSync } = require("node:fs");
const { pathToFileURL } = require("node:url");

const SCHEMAS = `${process.env.NODE_PATH}/@kubernetes-models/gateway-api/_schemas`;

// The validators let unknown fields pass, so a field at which they never look counts as unknown.
function watched(value, path, unread) {
  if (typeof value !== "object" || value === null) return value;
  const copy = Array.isArray(value) ? [] : {};
  for (const [key, child] of Object.entries(value)) {
    const place = `${path}/${key}`;
    const inner = watched(child, place, unread);
    unread.add(place);
    Object.defineProperty(copy, key, { enumerable: true, get: () => (unread.delete(place), inner) });
  }
  return copy;
}

(async () => {
  for (const object of JSON.parse(readFileSync(0, "utf8"))) {
    const schema = `${SCHEMAS}/IoK8sSigsGatewayApiApisV1${object.kind}.js`;
    const { validate } = await import(pathToFileURL(schema));
    const unread = new Set();
    validate(watched(object, "", unread));
    for (const error of validate.errors ?? []) console.log(object.kind, error.instancePath, error.keyword);
    for (const place of unread) console.log(object.kind, place, "unknown");
  }
})();
