import { expect, test } from "vitest";
import { readable } from "./readable";

test.each([
  ['"\\u041f\\u0440\\u0438"', '"При"'],
  ['"\\uD83D\\ude00"', '"😀"'],
  ['"\\\\\\u00e9"', '"\\\\é"'],
])("%s reads as %s", (token, shown) => {
  expect(readable(token)).toBe(shown);
});

test.each(["\\\\u041f", "\\u0022", "\\u202e", "\\u00a0", "\\u3164", "\\ud800", "\\n", "\\u04"])(
  "%s stays as it is",
  (token) => {
    expect(readable(token)).toBe(token);
  },
);
