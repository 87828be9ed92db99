// Recognises the content blocks and resources that hold a picture.

import type { JsonDocument, Node } from "../json/document";
import { decodeString } from "../json/tokens";

/** Raster types only: an SVG is a document, and may hold script. */
export const RASTER_TYPE = /^image\/(?:png|jpeg|gif|webp|avif|bmp)$/i;
const MAX_BLOCK_KEYS = 8;

export interface Image {
  mimeType: string;
  /** The string node that holds the picture's base64. */
  data: Node;
}

export function imageIn(document: JsonDocument, node: Node): Image | null {
  if (document.type(node) !== "object" || document.size(node) > MAX_BLOCK_KEYS) {
    return null;
  }
  const strings = new Map<string, Node>();
  for (const child of document.children(node, (each) => document.type(each) === "string")) {
    strings.set(decodeString(document.key(child) ?? ""), child);
  }
  const type = strings.get("mimeType");
  const data = strings.get("data") ?? strings.get("blob");
  if (type === undefined || data === undefined) {
    return null;
  }
  const mimeType = document.value(type);
  return RASTER_TYPE.test(mimeType) ? { mimeType, data } : null;
}
