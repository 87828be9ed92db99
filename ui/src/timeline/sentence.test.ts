import { expect, test } from "vitest";
import { splitAtSubject } from "./sentence";

test.each([
  ["Cursor tried search", "search", ["Cursor tried ", "search", ""]],
  ["ping-bot called ping", "ping", ["ping-bot called ", "ping", ""]],
  ["Cursor plugged in", null, ["Cursor plugged in", "", ""]],
  ["Cursor plugged in", "absent", ["Cursor plugged in", "", ""]],
])("%j with the subject %j", (text, subject, parts) => {
  expect(splitAtSubject(text, subject)).toEqual(parts);
});
