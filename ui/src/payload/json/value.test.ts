import { expect, test } from "vitest";
import { Json, objectOf } from "./value";

test("setting a member leaves the others as they were spelled", () => {
  const object = Json.read('{"2":1.0,"\\u0061":9007199254740993,"1":0,"1":1}');
  expect(object?.with("2", "null")).toBe('{"2":null,"\\u0061":9007199254740993,"1":0,"1":1}');
  expect(object?.with("a", undefined)).toBe('{"2":1.0,"1":0,"1":1}');
  expect(object?.with('"', "[]")).toBe('{"2":1.0,"\\u0061":9007199254740993,"1":0,"1":1,"\\"":[]}');
});

test("the last of duplicate keys is read, and an edit leaves only one", () => {
  const object = Json.read('{"a":1,"b":2,"a":3}');
  expect(object?.get("a")?.text).toBe("3");
  expect(object?.with("a", "4")).toBe('{"b":2,"a":4}');
  expect(object?.with("a", undefined)).toBe('{"b":2}');
});

test("a string that holds JSON is only a string", () => {
  const [object, array] = Json.read('["{\\"a\\":1}", "[1]"]').items;
  expect([object.get("a"), object.string, array.items]).toEqual([undefined, '{"a":1}', []]);
});

test("an object is built without its undefined members", () => {
  expect(objectOf(Object.entries({ a: "1.0", b: undefined, c: "null" }))).toBe(
    '{"a":1.0,"c":null}',
  );
});
