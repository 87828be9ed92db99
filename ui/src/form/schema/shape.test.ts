import { describe, expect, test } from "vitest";
import { Json } from "../../payload/json/value";
import { defaultsOf, expectationOf } from "./hints";
import { type Shape, shapeOf } from "./shape";
import { canShow, nameOfVariant, propertiesIn, recast, variantFor } from "./variants";

const read = (schema: unknown) => shapeOf(Json.read(JSON.stringify(schema)));

/** A shape in a line, such as `{a*: text, b: number | null}`, down to `depth` levels. */
function sketch(shape: Shape, depth = 3): string {
  const variants = shape.variants.map((variant) => {
    switch (variant.control) {
      case "choice":
      case "choices":
        return `${variant.control}(${variant.options.map(({ name, value }) => `${name}=${value}`)})`;
      case "list":
        return depth === 0 ? "…" : `[${sketch(variant.item(), depth - 1)}]`;
      case "object": {
        const fields = () =>
          variant.properties.map(
            (each) => `${each.name}${each.required ? "*" : ""}: ${sketch(each.shape(), depth - 1)}`,
          );
        return depth === 0 ? "…" : `{${fields().join(", ")}}`;
      }
      default:
        return variant.control;
    }
  });
  return [...variants, ...(shape.nullable ? ["null"] : [])].join(" | ");
}

const string = { type: "string" };
const object = (properties: object, more = {}) => ({ type: "object", properties, ...more });

test.each<[string, unknown, string]>([
  ["an integer", { type: "integer" }, "number"],
  ["a boolean", { type: "boolean" }, "checkbox"],
  ["an array of strings", { type: "array", items: string }, "json"],
  ["a map", { type: "object", additionalProperties: string }, "json"],
  ["a tuple", { type: "array", prefixItems: [string], items: object({ a: string }) }, "json"],
  ["anything", true, "json"],
  ["a type that does not exist", { type: "text" }, "json"],
  ["keywords of the wrong type", { type: 5, anyOf: {}, properties: [], $ref: 1 }, "json"],
  ["a list of types", { type: ["string", "number", "null"] }, "text | number | null"],
  ["OpenAPI's nullable", { ...string, nullable: true }, "text | null"],
  ["an enum", { enum: ["a", 1, "", "null", null] }, 'choice(a="a",1=1,""="","null"="null") | null'],
  ["an enum or null", { anyOf: [{ enum: ["a"] }, { type: "null" }] }, 'choice(a="a") | null'],
  ["an enum or any text", { anyOf: [string, { enum: ["a"] }] }, 'choice(a="a") | text'],
  ["enumNames", { enum: ["a", "b"], enumNames: ["Ant"] }, 'choice(Ant="a",b="b")'],
  [
    "titled constants",
    { ...string, title: "Pet", oneOf: [{ const: "a", title: "Ant" }, { const: "b" }] },
    'choice(Ant="a",b="b")',
  ],
  [
    "an array of titled constants",
    { type: "array", items: { anyOf: [{ const: "a", title: "Ant" }] } },
    'choices(Ant="a")',
  ],
  ["an array of records", { type: "array", items: object({ a: string }) }, "[{a: text}]"],
  [
    "a pointer to a sibling",
    object({ "a/b c": string, to: { $ref: "#/properties/a~1b%20c" } }),
    "{a/b c: text, to: text}",
  ],
  [
    "a pointer through an array",
    object({ a: { anyOf: [string, { type: "null" }] }, b: { $ref: "#/properties/a/anyOf/0" } }),
    "{a: text | null, b: text}",
  ],
  ["an anchor", { $ref: "#it", $defs: { a: { $anchor: "it", ...string } } }, "text"],
  ["a reference to elsewhere", object({ a: { $ref: "other.json#/x" } }), "{a: json}"],
  ["a reference to nothing", object({ a: { $ref: "#/$defs/gone" } }), "{a: json}"],
  ["references in a ring", { $ref: "#/$defs/a", $defs: { a: { allOf: [{ $ref: "#" }] } } }, "json"],
  ["a union of itself", { anyOf: [string, { $ref: "#" }] }, "text | json"],
  ["an array of itself", { type: "array", items: { $ref: "#" } }, "json"],
  ["an object of itself", object({ next: { $ref: "#" } }), "{next: {next: {next: …}}}"],
  [
    "allOf",
    {
      allOf: [
        object({ a: { type: "number" } }, { required: ["a"] }),
        object({ a: { type: "integer" }, b: string }),
      ],
    },
    "{a*: number, b: text}",
  ],
  [
    "a union beside shared properties",
    object({ a: string }, { oneOf: [{ properties: { b: string } }, { required: ["c"] }] }),
    "{a: text, b: text} | {a: text, c*: json}",
  ],
  [
    "unions that multiply without end",
    { allOf: Array.from({ length: 40 }, () => ({ anyOf: [string, { minLength: 1 }] })) },
    "json",
  ],
])("%s", (_, schema, expected) => {
  expect(sketch(read(schema))).toBe(expected);
});

test("options, limits and defaults keep every digit", () => {
  const shape = shapeOf(
    Json.read(`{"properties": {
      "a": {"enum": [9007199254740993, 1.0]},
      "b": {"type": "integer", "maximum": 18446744073709551615, "default": 9007199254740993}}}`),
  );
  const [, b] = propertiesIn(shape.variants[0]);
  expect(sketch(shape)).toBe("{a: choice(9007199254740993=9007199254740993,1.0=1.0), b: number}");
  expect(expectationOf(b.shape().variants[0])).toBe("integer, ≤ 18446744073709551615");
  expect(defaultsOf(shape, () => true)).toBe('{"b":9007199254740993}');
});

test("defaults are the schema's own, false, 0 and null among them", () => {
  const defaults = { a: { default: false }, b: { default: 0 }, c: { default: null } };
  const shape = read(object({ ...defaults, d: { type: "array" } }));
  expect(defaultsOf(shape, () => true)).toBe('{"a":false,"b":0,"c":null}');
});

test("a field's own words come before those of what it refers to", () => {
  const day = { ...string, title: "Day", description: "A day" };
  const to = { $ref: "#/properties/from", description: "The last day" };
  const until = { anyOf: [{ $ref: "#/properties/from" }, { type: "null" }] };
  const shapes = propertiesIn(read(object({ from: day, to, until })).variants[0]);
  expect(shapes.map(({ shape }) => [shape().title, shape().description])).toEqual([
    ["Day", "A day"],
    [undefined, "The last day"],
    [undefined, "A day"],
  ]);
});

test("ticks cannot show an array with a stranger or a repeat in it", () => {
  const [ticks] = read({ type: "array", items: { enum: ["a", "b"] } }).variants;
  const values = ['["b","a"]', "[]", '["c"]', '["a","a"]', '"a"'];
  expect(values.filter((text) => canShow(ticks, Json.read(text)))).toEqual(['["b","a"]', "[]"]);
});

describe("a union", () => {
  const shape = read({
    anyOf: [
      object({ kind: { const: "card" }, note: string, number: string }),
      object({ kind: { const: "cash" }, note: string }),
      object({ note: string, iban: string, bic: string }, { required: ["iban"] }),
      { $ref: "#/$defs/Voucher" },
      { type: "integer" },
    ],
    $defs: { Voucher: object({ code: string }) },
  });
  const [, cash, transfer, , integer] = shape.variants;
  const nameFor = (text: string, preferred?: typeof cash) =>
    nameOfVariant(variantFor(shape, Json.read(text), preferred), shape);

  test("names the variant that a value fits best", () => {
    const values = ["{}", '{"kind":"cash","number":"1"}', '{"bic":"x"}', '{"code":""}', "5"];
    expect(values.map((text) => nameFor(text))).toEqual([
      'kind: "card"',
      'kind: "cash"',
      "with iban",
      "Voucher",
      "integer",
    ]);
  });

  test("stays with the user's pick while the value fits that as well as any", () => {
    expect(nameFor('{"note":"x"}', transfer)).toBe("with iban");
    expect(nameFor('{"kind":"cash"}', transfer)).toBe('kind: "cash"');
  });

  test("keeps what two variants share when another is picked", () => {
    const card = Json.read('{"kind":"card","number":"1","note":"x"}');
    expect([cash, transfer, integer].map((variant) => recast(card, variant))).toEqual([
      '{"kind":"cash","note":"x"}',
      '{"note":"x"}',
      undefined,
    ]);
  });
});
