import { describe, expect, test } from "vitest";
import { layOutJson } from "./layout";

function print(source: string, { partial = false, maxLines = 1000 } = {}): string | undefined {
  return layOutJson(source, { partial, maxLines })
    ?.lines.map(({ depth, tokens }) => "  ".repeat(depth) + tokens.map(({ text }) => text).join(""))
    .join("\n");
}

describe("laying out JSON", () => {
  test("puts each member on a line and keeps empty containers whole", () => {
    expect(print('\r\n{ "a" :[1,\t{}, []],"b":{"c":null}} ')?.split("\n")).toEqual([
      "{",
      '  "a":[',
      "    1,",
      "    {},",
      "    []",
      "  ],",
      '  "b":{',
      '    "c":null',
      "  }",
      "}",
    ]);
  });

  test.each([
    ["integers past 2^53", "[9007199254740993,-18446744073709551617]"],
    ["the spelling of numbers", "[1.0,1.50,-0,1E+2,1e400]"],
    ["duplicate keys", '{"a":1,"a":2}'],
    ["the order of numeric keys", '{"b":0,"2":0,"1":0}'],
    ["escapes", String.raw`["\u00e9","é","\/","\ud800","\"{,"]`],
    ["a bare value", "true"],
  ])("keeps %s", (_, source) => {
    expect(print(source)?.replace(/\n */g, "")).toBe(source);
  });

  test("tells keys from the values of each type", () => {
    const layout = layOutJson('{"k":["s",1,false,null]}', { partial: false, maxLines: 100 });
    const words = layout?.lines
      .flatMap(({ tokens }) => tokens)
      .filter(({ type }) => type !== "punctuation")
      .map(({ type, text }) => `${type} ${text}`);
    expect(words).toEqual(['key "k"', 'string "s"', "number 1", "keyword false", "keyword null"]);
  });

  test.each([
    "",
    "Internal Server Error",
    "[1 2]",
    "[1,]",
    '{"a":1,}',
    '{"a" 1}',
    '{"a":}',
    "{1:2}",
    "[1}",
    "[1]]",
    "{}{}",
    "1,2",
    "[01]",
    "[1.]",
    "[NaN]",
    "[1/* one */]",
    '["two\nlines"]',
    String.raw`["\x"]`,
    '{"a":1',
  ])("refuses %j, as JSON.parse does", (source) => {
    expect(() => JSON.parse(source)).toThrow();
    expect(print(source)).toBeUndefined();
  });

  test("refuses nesting so deep that indenting it would take quadratic space", () => {
    expect(print("[".repeat(128) + "]".repeat(128))).toBeDefined();
    expect(print("[".repeat(129) + "]".repeat(129))).toBeUndefined();
  });

  test("lays out a partial text wherever it stops", () => {
    const source = String.raw`{"key":[-1.5e+3,true,null,"a\u00e9\n"],"b":{}}`;
    for (let length = 1; length <= source.length; length++) {
      const start = source.slice(0, length);
      expect(print(start, { partial: true })?.replace(/\n */g, "")).toBe(start);
    }
  });

  test("still refuses a partial text that is malformed before its end", () => {
    expect(print('[oops,"unfinis', { partial: true })).toBeUndefined();
  });

  test("stops at the line limit and says how far it got", () => {
    const layout = layOutJson("[10,20,30]", { partial: false, maxLines: 3 });
    expect(layout?.lines).toHaveLength(3);
    expect(layout?.length).toBe("[10,20,".length);
  });
});
