// Chooses how much of a payload to draw, so that the work is bounded however large it is.

import { type Line, layOutJson } from "./layout";

export const MAX_CHARACTERS = 100_000;
export const MAX_LINES = 2000;
const MAX_BYTES = 2048;
const BYTES_PER_LINE = 16;

export interface Excerpt {
  /** Laid-out JSON, or text to be shown as it is. */
  content: Line[] | string;
  shown: number;
  total: number;
  unit: "character" | "byte";
}

/** `cut` says that the recording itself holds only the start of the message. */
export function excerptOfText(text: string, cut: boolean): Excerpt {
  const start = text.slice(0, MAX_CHARACTERS);
  const partial = cut || start.length < text.length;
  const json = layOutJson(start, { partial, maxLines: MAX_LINES });
  const content = json?.lines ?? start.split("\n", MAX_LINES).join("\n");
  return { content, shown: (json ?? content).length, total: text.length, unit: "character" };
}

/** A hex dump, for a body that is not UTF-8. */
export function excerptOfBytes(base64: string): Excerpt {
  const bytes = atob(base64.slice(0, Math.ceil(MAX_BYTES / 3) * 4)).slice(0, MAX_BYTES);
  const lines: string[] = [];
  for (let offset = 0; offset < bytes.length; offset += BYTES_PER_LINE) {
    const line = bytes.slice(offset, offset + BYTES_PER_LINE);
    const hex = Array.from(line, (byte) => byte.charCodeAt(0).toString(16).padStart(2, "0"));
    lines.push(`${hex.join(" ").padEnd(BYTES_PER_LINE * 3)} ${line.replace(/[^ -~]/g, ".")}`);
  }
  const padding = base64.slice(-2).replace(/[^=]/g, "").length;
  const total = Math.floor(((base64.length - padding) * 3) / 4);
  return { content: lines.join("\n"), shown: bytes.length, total, unit: "byte" };
}
