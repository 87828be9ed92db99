import { expect, test } from "vitest";
import { formatDuration } from "./quantities";

test.each([
  [0.42, "0.4ms"],
  [9.96, "10ms"],
  [62.4, "62ms"],
  [999.6, "1.00s"],
  [1250, "1.25s"],
  [59_999, "1m 00s"],
  [125_000, "2m 05s"],
])("%d milliseconds read as %s", (milliseconds, text) => {
  expect(formatDuration(milliseconds)).toBe(text);
});
