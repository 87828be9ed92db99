// Divides a payload's text or bytes into pages, each small enough to draw at once.

import { piecesOf } from "./pieces";

export interface Pages {
  count: number;
  /** The size of the whole. */
  total: number;
  unit: "character" | "byte";
  read(page: number): string;
}

const PAGE_CHARACTERS = 20_000;
const BYTES_PER_LINE = 16;
/** A multiple of 3 as well as of a line, so that a page of base64 decodes by itself. */
const PAGE_BYTES = 3072;

export function pagesOfText(text: string): Pages {
  const pieces = piecesOf(text, PAGE_CHARACTERS);
  const read = (page: number) => pieces[page] ?? "";
  return { count: pieces.length, total: text.length, unit: "character", read };
}

/** A hex dump of the text's UTF-8. */
export function pagesOfUtf8(text: string): Pages {
  const bytes = new TextEncoder().encode(text);
  return hexPages(bytes.length, (start) => bytes.subarray(start, start + PAGE_BYTES));
}

/** A hex dump of the bytes that `base64` stands for. */
export function pagesOfBase64(base64: string): Pages {
  const padding = base64.slice(-2).replace(/[^=]/g, "").length;
  return hexPages(Math.floor(((base64.length - padding) * 3) / 4), (start) => {
    const page = atob(base64.slice((start / 3) * 4, ((start + PAGE_BYTES) / 3) * 4));
    return Uint8Array.from(page, (byte) => byte.charCodeAt(0));
  });
}

function hexPages(total: number, bytesFrom: (start: number) => Uint8Array): Pages {
  function read(page: number): string {
    const start = page * PAGE_BYTES;
    const bytes = bytesFrom(start);
    const lines: string[] = [];
    for (let at = 0; at < bytes.length; at += BYTES_PER_LINE) {
      lines.push(hexLine(start + at, bytes.subarray(at, at + BYTES_PER_LINE)));
    }
    return lines.join("\n");
  }
  return { count: Math.ceil(total / PAGE_BYTES), total, unit: "byte", read };
}

function hexLine(offset: number, bytes: Uint8Array): string {
  const hex = (value: number, digits: number) => value.toString(16).padStart(digits, "0");
  const pairs = Array.from(bytes, (byte) => hex(byte, 2)).join(" ");
  const letters = String.fromCharCode(...bytes).replace(/[^ -~]/g, ".");
  return `${hex(offset, 8)}  ${pairs.padEnd(BYTES_PER_LINE * 3)} ${letters}`;
}
