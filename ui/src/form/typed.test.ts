import { expect, test } from "vitest";
import { readJson, readNumber, readObject, stepped } from "./typed";
import { warningAt } from "./warnings";

test.each([
  ["18446744073709551615", "18446744073709551615"],
  ["1.0", "1.0"],
  ["0", "0"],
  [" +007 ", "7"],
  ["-.50", "-0.50"],
  ["5.", "5"],
  ["1E-400", "1E-400"],
  ["", undefined],
])("%j is the number %s", (typed, value) => {
  expect(readNumber(typed)).toEqual({ value });
});

test.each(["-", ".", "e5", "1e", "0x10", "NaN"])("%j is not a number", (typed) => {
  expect(readNumber(typed)).toEqual({ problem: "This is not a number." });
});

test.each(["1,500", "1,", "0,5"])("%j is refused for its comma", (typed) => {
  expect(readNumber(typed).problem).toMatch(/cannot have a comma/);
});

test.each([
  ["9007199254740992", 1n, "9007199254740993"],
  ["0.05", -1n, "-0.95"],
  ["-0.5", 1n, "0.5"],
  ["1e3", 1n, undefined],
] as const)("%s stepped by %s is %s", (number, step, expected) => {
  expect(stepped(number, step)).toBe(expected);
});

test("JSON loses only its spacing", () => {
  expect(readJson('[ 1.0, {"a": 1, "a": "b c"} ]')).toEqual({ value: '[1.0,{"a":1,"a":"b c"}]' });
  expect(readJson("[1,").problem).toBe("Invalid JSON at line 1, column 4: expected a value.");
});

test("parameters are an object", () => {
  expect(readObject(" ")).toEqual({ value: "{}" });
  expect(readObject("[]").problem).toMatch(/must be an object/);
});

test("a warning's path is read step by step", () => {
  const { steps } = warningAt({ path: '$.a[10]["b.\\"c]"].é', message: "" });
  expect(steps).toEqual(["a", "10", 'b."c]', "é"]);
});
