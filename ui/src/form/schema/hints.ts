// Describes what a schema expects of a value, and finds the values that the schema suggests.

import { objectOf, quote } from "../../payload/json/value";
import { keyword } from "./parts";
import type { Property, Shape, Variant } from "./shape";
import { propertiesIn } from "./variants";

interface Format {
  example: string;
  /** A menu item that fills in a value of this format. */
  offer?: { name: string; make: () => string };
}

const FORMATS = new Map<string | undefined, Format>([
  ["date", { example: "2030-12-31", offer: { name: "Use today", make: today } }],
  [
    "date-time",
    {
      example: "2030-12-31T23:59:00Z",
      offer: { name: "Use now", make: () => new Date().toISOString() },
    },
  ],
  ["time", { example: "23:59:00Z" }],
  ["duration", { example: "P1DT12H" }],
  ["email", { example: "name@example.com" }],
  ["hostname", { example: "example.com" }],
  ["ipv4", { example: "192.0.2.1" }],
  ["ipv6", { example: "2001:db8::1" }],
  ["uri", { example: "https://example.com/" }],
  ["uuid", { example: "123e4567-e89b-42d3-a456-426614174000" }],
]);

const LIMITS = {
  minimum: "≥ #",
  exclusiveMinimum: "> #",
  maximum: "≤ #",
  exclusiveMaximum: "< #",
  multipleOf: "in steps of #",
  minLength: "length ≥ #",
  maxLength: "length ≤ #",
  minItems: "items ≥ #",
  maxItems: "items ≤ #",
};

/** Zod gives every integer these bounds, which say nothing about the field. */
const SAFE_INTEGER_BOUND = /^-?9007199254740991$/;

/** Such as "integer, ≥ 1" or "array of string". */
export function expectationOf(variant: Variant): string {
  const { type, parts } = variant;
  const itemType = keyword(parts, "items")?.get("type")?.string;
  const limits = Object.entries(LIMITS).map(([name, wording]) => {
    const limit = keyword(parts, name);
    const tells = limit?.type === "number" && !SAFE_INTEGER_BOUND.test(limit.text);
    return tells && wording.replace("#", limit.text);
  });
  const kind = type === "array" && itemType ? `array of ${itemType}` : type;
  return [keyword(parts, "format")?.string ?? kind, ...limits].filter(Boolean).join(", ");
}

/** What an empty control says. */
export function placeholderOf(shape: Shape, variant: Variant): string | undefined {
  if (shape.default) {
    return `Default: ${shape.default.plain || '""'}`;
  }
  const example = keyword(variant.parts, "examples")?.items[0]?.plain ?? formatOf(variant)?.example;
  const brackets = variant.type === "array" ? "[…]" : variant.type === "object" ? "{…}" : undefined;
  return example ? `Like ${example}` : variant.control === "json" ? brackets : undefined;
}

/** The values that a field's menu offers, as JSON text. */
export function offersOf(shape: Shape, variant: Variant): { name: string; make: () => string }[] {
  const fixed = (name: string, text: string | undefined | false) =>
    text ? [{ name, make: () => text }] : [];
  const offer = formatOf(variant)?.offer;
  return [
    ...fixed("Use the default", shape.default?.compact),
    ...(offer ? [{ name: offer.name, make: () => quote(offer.make()) }] : []),
    ...fixed("Send an empty string", variant.type === "string" && '""'),
    ...fixed("Send false", variant.type === "boolean" && "false"),
    ...fixed("Send an empty array", variant.type === "array" && "[]"),
    ...fixed("Send an empty object", variant.type === "object" && "{}"),
    ...fixed("Send null", "null"),
  ];
}

/** The object that holds the schema's own defaults for the `wanted` properties. */
export function defaultsOf(shape: Shape, wanted: (property: Property) => boolean): string {
  const properties = shape.variants.length === 1 ? propertiesIn(shape.variants[0]) : [];
  return objectOf(
    properties.filter(wanted).map(({ name, shape }) => [name, shape().default?.compact]),
  );
}

function formatOf({ parts }: Variant): Format | undefined {
  return FORMATS.get(keyword(parts, "format")?.string);
}

function today(): string {
  const now = new Date();
  return new Date(now.getTime() - now.getTimezoneOffset() * 60_000).toISOString().slice(0, 10);
}
