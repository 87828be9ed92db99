import { expect, test } from "vitest";
import { checkDraft, draftOf, MAX_EDITABLE_LENGTH } from "./draft";

test("arguments come back from the editor as they went in", () => {
  const original = String.raw`{"id":9007199254740993,"a":1.0,"a":[],"2":"\u0061 b","1":"{\"x\": 1}"}`;
  expect(checkDraft(draftOf(original) ?? "")).toEqual({ text: original, problem: null });
});

test.each([
  ['{\n  "a": 1,\n}', "Invalid JSON at line 3, column 1: expected a key in double quotes."],
  ["", "Invalid JSON at line 1, column 1: expected a value."],
  ["[]", "The arguments must be a JSON object."],
])("%j is refused", (draft, problem) => {
  expect(checkDraft(draft)).toEqual({ text: null, problem });
});

test("arguments are not indented past the limit, nor edited beyond it", () => {
  const list = (length: number) => JSON.stringify({ a: Array(length).fill(0) });
  const dense = list(MAX_EDITABLE_LENGTH / 4);
  expect(draftOf(dense)).toBe(dense);
  expect(draftOf(list(MAX_EDITABLE_LENGTH))).toBeNull();
});
