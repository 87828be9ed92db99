// Describes the place at which a text stops being JSON.

import { formatNumber } from "../../format/quantities";
import type { Fault } from "./scan";

export function describeFault(text: string, { offset, expected }: Fault): string {
  let line = 1;
  let lineStart = 0;
  for (let at = text.indexOf("\n"); at !== -1 && at < offset; at = text.indexOf("\n", at + 1)) {
    line += 1;
    lineStart = at + 1;
  }
  const place = `line ${formatNumber(line)}, column ${formatNumber(offset - lineStart + 1)}`;
  return `Invalid JSON at ${place}: expected ${expected}.`;
}
