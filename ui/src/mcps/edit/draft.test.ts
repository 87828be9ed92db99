import { expect, test } from "vitest";
import { changesIn, storedPairs, without } from "./draft";

const sent = (changes: object) => JSON.stringify(changes);

test("only what was touched is sent, and null is a change", () => {
  expect(sent(changesIn({ tools_filter: null }))).toBe('{"tools_filter":null}');
  expect(sent(changesIn({ oauth: { scope: "a" } }))).toBe('{"oauth":{"scope":"a"}}');
  expect(sent(changesIn({ oauth: { callback_port: "" } }))).toBe('{"oauth":{"callback_port":0}}');
});

test("a stored value is kept by a null, and never sent as it is shown", () => {
  const variables = [
    ...storedPairs([{ name: "KEPT", value: "[redacted]" }]),
    { key: "a", name: "REPLACED", value: " new ", stored: "[redacted]" },
    { key: "b", name: " EMPTY ", value: "", stored: null },
    { key: "c", name: "", value: "", stored: null },
  ];

  expect(changesIn({ variables }).variables).toEqual([
    { name: "KEPT", value: null },
    { name: "REPLACED", value: " new " },
    { name: "EMPTY", value: "" },
  ]);
});

test("an edit made during a save is still unsaved after it", () => {
  const saved = { name: "a", slug: "a" };

  expect(without({ ...saved, slug: "ab", enabled: false }, saved)).toEqual({
    slug: "ab",
    enabled: false,
  });
});
