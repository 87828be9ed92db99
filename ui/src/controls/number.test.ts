import { expect, test } from "vitest";
import { numberProblem } from "./number";

test.each(["", " 2 ", "0.5", ".5", "5.", "1e1"])("%j is within its limits", (typed) => {
  expect(numberProblem(typed, { min: 0.1, max: 10 })).toBeUndefined();
});

test.each([
  ["1,500", /cannot have a comma/],
  ["0,5", /cannot have a comma/],
  ["1 500", /not a number/],
  ["0x10", /not a number/],
  ["0", /at least 1\./],
  ["1e999", /at most/],
  ["1.5", /whole number/],
])("%j is refused, with the cause", (typed, cause) => {
  expect(numberProblem(typed, { min: 1, whole: true })).toMatch(cause);
});
