import { describe, expect, test } from "vitest";
import { scan } from "../json/scan";
import { finish } from "../work";
import { filter } from "./filter";
import { unfoldedAtFirst, unfoldedWhole } from "./folding";
import { Outline, type Row } from "./outline";

function outlineOf(json: unknown, query?: string): Outline {
  const { document } = finish(scan(typeof json === "string" ? json : JSON.stringify(json)));
  if (document === null) {
    throw new Error("Not JSON");
  }
  return new Outline(document, query ? finish(filter(document, query)) : null);
}

/** Each row at first sight: a value as its path, and a folded row with an ellipsis. */
function firstSight(json: unknown, query?: string): string[] {
  const outline = outlineOf(json, query);
  const name = ({ item }: Row) =>
    item.kind === "value"
      ? outline.document.path(item.node)
      : item.kind === "range"
        ? `${item.from} to ${item.to}`
        : item.kind;
  return outline
    .rows(unfoldedAtFirst(outline))
    .map((row) => name(row) + (row.open === false ? " …" : ""));
}

const list = <T>(length: number, item: (index: number) => T) =>
  Array.from({ length }, (_, index) => item(index));
const tool = (index: number) => ({ name: `tool_${index}`, inputSchema: { type: "object" } });
const call = { id: 1, params: { name: "order", arguments: { item: "Stapler", to: { zip: 9 } } } };

describe("at first sight", () => {
  test("a small payload is unfolded whole, but for long or many-lined strings", () => {
    expect(firstSight({ a: [{ b: 1 }], c: "x".repeat(500), d: "1\n2", e: "\\n" })).toEqual([
      "$",
      "$.a",
      "$.a[0]",
      "$.a[0].b",
      "$.c …",
      "$.d …",
      "$.e",
    ]);
  });

  test("a big one shows its shallow structure, with large collections folded", () => {
    expect(firstSight({ id: 1, result: { tools: list(80, tool), meta: { page: 1 } } })).toEqual([
      "$",
      "$.id",
      "$.result",
      "$.result.tools …",
      "$.result.meta",
      "$.result.meta.page",
    ]);
  });

  test("siblings are folded alike", () => {
    const rows = firstSight({ tools: list(25, (index) => ({ ...tool(index), title: "" })) });
    expect(rows.slice(2)).toEqual(list(25, (index) => `$.tools[${index}] …`));
  });

  test("a long run of children is gathered into ranges", () => {
    expect(firstSight(list(20_001, Number))).toEqual([
      "$",
      "0 to 10000 …",
      "10000 to 20000 …",
      "$[20000]",
    ]);
  });

  test.each([
    [{ type: "image", data: "AA==", mimeType: "image/png" }, true],
    [{ uri: "file:///a.gif", blob: "AA==", mimeType: "image/gif" }, true],
    [{ type: "image", data: "AA==", mimeType: "image/svg+xml" }, false],
    [{ type: "image", data: "AA==", mimeType: "image/png,x" }, false],
    [{ type: "audio", data: "AA==", mimeType: "audio/wav" }, false],
  ])("%j has a picture: %s", (block, shown) => {
    expect(firstSight(block).includes("image …")).toBe(shown);
  });
});

describe("unfolding", () => {
  test("a long string gives all of its text", () => {
    const text = list(30_000, (index) => `line ${index} 😀\n`).join("");
    const outline = outlineOf(JSON.stringify(text));
    const ranges = outline.children(outline.root);
    const pieces = ranges.flatMap((range) => outline.children(range));
    expect(pieces.map((piece) => piece.kind === "text" && piece.text).join("")).toBe(text);
  });

  test("everything stops at a bounded number of rows", () => {
    const outline = outlineOf(list(50_000, tool));
    const { length } = outline.rows(new Set(unfoldedWhole(outline, outline.root)));
    expect(length).toBeGreaterThanOrEqual(5000);
    expect(length).toBeLessThan(5200);
  });
});

describe("a filter", () => {
  test("keeps the trail to a value, whatever its case, and counts what it hid", () => {
    expect(firstSight(call, "stap")).toEqual([
      "$",
      "$.params",
      "$.params.arguments",
      "$.params.arguments.item",
    ]);
    expect(outlineOf(call, "stap").filtered).toMatchObject({ matches: 1, hidden: 4 });
  });

  test("keeps all that lies under a matched key", () => {
    expect(firstSight(call, "arguments").slice(2)).toEqual([
      "$.params.arguments",
      "$.params.arguments.item",
      "$.params.arguments.to",
      "$.params.arguments.to.zip",
    ]);
    expect(outlineOf(call, "arguments").filtered).toMatchObject({ matches: 1, hidden: 2 });
  });

  test("unfolds a large collection down to its match, which keeps its index", () => {
    expect(firstSight({ tools: list(5000, tool) }, "tool_4321")).toEqual([
      "$",
      "$.tools",
      "$.tools[4321]",
      "$.tools[4321].name",
    ]);
  });

  test("looks into JSON in a string", () => {
    expect(firstSight({ text: '{"a":1,"b":2}' }, "2").at(-1)).toBe("$.text.b");
  });

  test("hides everything when nothing matches", () => {
    expect(firstSight(call, "absent")).toEqual([]);
    expect(outlineOf(call, "absent").filtered).toMatchObject({ matches: 0, hidden: 8 });
  });

  test.each([
    ["café", String.raw`["CAF\u00C9"]`],
    ["😀", String.raw`["\ud83d\ude00"]`],
    ["a/b", String.raw`["a\/b"]`],
    ['say "hi"', String.raw`["say \"hi\""]`],
    ["C:\\tmp", String.raw`["C:\\tmp"]`],
    ["(.*", '["(.*", "other"]'],
    ['"id"', '{"id":1,"valid":2}'],
    ["9007199254740993", "[9007199254740992,9007199254740993]"],
    ["null", "[null,0]"],
  ])("finds %s once in %s", (query, json) => {
    expect(outlineOf(json, query).filtered?.matches).toBe(1);
  });
});
