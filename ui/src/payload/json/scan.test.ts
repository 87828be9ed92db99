import { describe, expect, test } from "vitest";
import { finish } from "../work";
import { MAX_DEPTH, ROOT } from "./document";
import { printCompact, printIndented } from "./print";
import { scan } from "./scan";

function read(text: string, cut = false) {
  const { document, fault } = finish(scan(text, cut));
  if (document === null) {
    throw new Error(`Expected ${fault.expected} at ${fault.offset}`);
  }
  return document;
}

/** Each value's path and type. */
function listing(text: string, cut = false): string[] {
  const document = read(text, cut);
  return Array.from(
    { length: document.length },
    (_, node) => `${document.path(node)} ${document.type(node)}`,
  );
}

describe("a document", () => {
  test.each([
    ["integers past 2^53", "[9007199254740993,-18446744073709551617]"],
    ["the spelling of numbers", "[1.0,1.50,-0,1E+2,1e400]"],
    ["duplicate keys", '{"a":1,"a":2}'],
    ["the order of numeric keys", '{"b":0,"2":0,"1":0}'],
    ["escapes", String.raw`["\u00e9","é","\/","\ud800","\"{,","\\"]`],
    ["the spacing of JSON in a string", String.raw`["{ \"a\": 1 }"]`],
    ["a bare value", "true"],
  ])("keeps %s", (_, text) => {
    expect(printCompact(read(printIndented(read(text))))).toBe(text);
  });

  test("is indented a member to a line, with empty containers whole", () => {
    expect(printIndented(read('\r\n{ "a" :[1,\t{ }, []]} '))).toBe(
      JSON.stringify({ a: [1, {}, []] }, null, 2),
    );
  });

  test("knows each value's path and type", () => {
    expect(listing(String.raw`{"a":[{"b c":"s"},-1],"\u0064":null,"2":false,"":{}}`)).toEqual([
      "$ object",
      "$.a array",
      "$.a[0] object",
      '$.a[0]["b c"] string',
      "$.a[1] number",
      "$.d null",
      '$["2"] boolean',
      '$[""] object',
    ]);
  });

  test("gives a string's content as its value, and anything else's exact text", () => {
    const document = read(String.raw`[ "a\nb", {"c": 1.0} ]`);
    const values = Array.from(document.children(ROOT), (child) => document.value(child));
    expect(values).toEqual(["a\nb", '{"c": 1.0}']);
  });
});

describe("JSON in a string", () => {
  test("is indexed under the string, however often it was encoded", () => {
    const text = JSON.stringify({ text: `\n ${JSON.stringify({ inner: "[1]" })}`, next: 2 });
    expect(listing(text)).toEqual([
      "$ object",
      "$.text string",
      "$.text object",
      "$.text.inner string",
      "$.text.inner array",
      "$.text.inner[0] number",
      "$.next number",
    ]);
  });

  test("leaves no trace if it only began like JSON", () => {
    expect(listing('["[1, 2] and so on","[INFO] up"]')).toEqual([
      "$ array",
      "$[0] string",
      "$[1] string",
    ]);
  });
});

describe("what is not JSON", () => {
  test.each([
    ["", 0, "a value"],
    ["Internal Server Error", 0, "a value"],
    ["\ufeff{}", 0, "a value"],
    ["[1 2]", 3, "a comma or ]"],
    ["[1}", 2, "a comma or ]"],
    ["[1,]", 3, "a value"],
    ["[01,2]", 2, "a comma or ]"],
    ["{a:1}", 1, "a key in double quotes"],
    ['{"a" 1}', 5, "a colon"],
    ['["a\nb"]', 1, "a well-formed string"],
    [String.raw`["\x"]`, 1, "a well-formed string"],
    ["{}{}", 2, "nothing more"],
  ])("%j has a fault at %i", (text, offset, expected) => {
    expect(finish(scan(text)).fault).toEqual({ offset, expected });
  });

  test("includes nesting past the limit", () => {
    const nested = (depth: number) => finish(scan("[".repeat(depth) + "]".repeat(depth)));
    expect(nested(MAX_DEPTH).fault).toBeNull();
    expect(nested(100_000).fault?.offset).toBe(MAX_DEPTH);
  });

  test("is exactly what the platform's parser refuses, for every one-character slip", () => {
    const text = String.raw`{"a":[-1.5e+3,true,{}],"b\u00e9":"[null,\"c\"]"}`;
    const parses = (slip: string) => {
      try {
        return JSON.parse(slip) !== undefined;
      } catch {
        return false;
      }
    };
    const slips = Array.from(text).flatMap((_, at) =>
      ["", ...'{}[]",:\\0e.- \n'].map((letter) => text.slice(0, at) + letter + text.slice(at + 1)),
    );
    expect(slips.filter((slip) => !finish(scan(slip)).fault)).toEqual(slips.filter(parses));
  });
});

describe("a text that was cut", () => {
  test("keeps an unfinished string", () => {
    const document = read('{"a":[1,"unfini', true);
    expect(document.size(1)).toBe(2);
    expect(document.value(3)).toBe("unfini");
  });

  test("is a sound tree wherever the cut falls", () => {
    const text = String.raw`{"a":[1,{"b":"[2]"}],"c":"x\n"}`;
    for (let length = '{"a":['.length; length < text.length; length++) {
      const cut = text.slice(0, length);
      expect(read(cut, true).text(ROOT)).toBe(cut);
      expect(listing(text).join()).toContain(listing(cut, true).join());
    }
  });
});

test("a string of millions of escapes is read whole", () => {
  const text = JSON.stringify("a\n".repeat(3_000_000));
  expect(read(text).text(ROOT).length).toBe(text.length);
});

test("a long scan can be paused many times", () => {
  expect([...scan(JSON.stringify(Array(100_000).fill(0)))].length).toBeGreaterThan(20);
});
