import { expect, test } from "vitest";
import { contrast } from "./contrast";

test.each([
  ['"Ordered 12 staplers"', '"Ordered 13 staplers"', ['"Ordered ', "12", ' staplers"']],
  ["true", "false", ["", "true", ""]],
  ["[1,1]", "[1]", ["[1", ",1", "]"]],
  ["[1]", "[1,1]", ["[1", "", "]"]],
  ['"😀"', '"😁"', ['"', "😀", '"']],
  ["same", "same", ["same", "", ""]],
])("%s against %s", (text, other, parts) => {
  expect(contrast(text, other)).toEqual(parts);
});
