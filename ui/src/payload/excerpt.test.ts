import { expect, test } from "vitest";
import { excerptOfBytes, excerptOfText, MAX_CHARACTERS, MAX_LINES } from "./excerpt";

test("a small payload is shown whole, trailing white space and all", () => {
  expect(excerptOfText('{"a":1}\n', false)).toMatchObject({ shown: 8, total: 8 });
});

test("text that is not JSON is shown as it came", () => {
  expect(excerptOfText("<h1>Bad  gateway</h1>\n", false).content).toBe("<h1>Bad  gateway</h1>\n");
});

test("unfinished JSON is laid out only when the recording was cut", () => {
  expect(excerptOfText('{"a":[1,', true).content).toHaveLength(3);
  expect(excerptOfText('{"a":[1,', false).content).toBe('{"a":[1,');
});

test("one huge string is shown in part, and still as JSON", () => {
  const text = `{"blob":"${"x".repeat(10_000_000)}"}`;
  const { content, shown, total } = excerptOfText(text, false);
  expect(content).toHaveLength(2);
  expect([shown, total]).toEqual([MAX_CHARACTERS, text.length]);
});

test("the line limit holds for JSON and for text", () => {
  expect(excerptOfText(`[${"0,".repeat(20_000)}0]`, false).content).toHaveLength(MAX_LINES);
  expect(excerptOfText("x\n".repeat(20_000), false).shown).toBe(MAX_LINES * 2 - 1);
});

test("bytes are shown as a hex dump", () => {
  expect(excerptOfBytes(btoa("\xff\x00hi"))).toEqual({
    content: `${"ff 00 68 69".padEnd(48)} ..hi`,
    shown: 4,
    total: 4,
    unit: "byte",
  });
  expect(excerptOfBytes(btoa("\xff".repeat(50_000)))).toMatchObject({ shown: 2048, total: 50_000 });
});
