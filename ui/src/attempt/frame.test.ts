import { expect, test } from "vitest";
import { findFrame } from "./frame";

const frame = { file: "/app/server.py", line: 14, function: "get" };

test.each([
  '  File "/app/server.py", line 14, in get',
  "    at get (file:///app/server.py:14:9)",
  "│ /app/serv │\n│ er.py:14 in get │",
  "server.py:14",
])("finds %j", (place) => {
  const text = `Traceback\n/app/server.py:140 in main\n${place}\nKeyError`;
  expect(text.slice(...(findFrame(text, frame) ?? [0, 0]))).toBe(place);
});

test("prefers the user's file to a library's of the same name", () => {
  expect(findFrame("/lib/server.py:14\n/app/server.py:14", frame)).toEqual([18, 35]);
});

test("finds nothing in output without the frame", () => {
  expect(findFrame("Listening", frame)).toBeNull();
});
