// Takes what the server printed out of an attempt's events, so that it reads as in a terminal.

import type { AttemptDetail, Half } from "../api/model";

// biome-ignore lint/suspicious/noControlCharactersInRegex: they are what a terminal's codes begin with.
const TERMINAL_CODES = /\x1b\[[0-?]*[ -/]*[@-~]|\r$/g;

const isPrinted = (half: Half | null): half is Half =>
  half?.kind === "stderr" && half.body !== null;

/** The printed lines, and the detail without them. A line that is not UTF-8 stays an event. */
export function separateOutput(detail: AttemptDetail): [lines: Half[], rest: AttemptDetail] {
  const { came_back, between } = detail;
  const rest = {
    ...detail,
    came_back: isPrinted(came_back) ? null : came_back,
    between: between.filter((event) => !isPrinted(event)),
  };
  return [[came_back, ...between].filter(isPrinted), rest];
}

export function textOf(lines: Half[]): string {
  return lines.map(({ body }) => body?.replace(TERMINAL_CODES, "")).join("\n");
}
