// Decides which controls a schema calls for. It looks one level down at a time, and only when
// asked, so a schema that contains itself costs no more than what is drawn of it.

import type { ValueType } from "../../payload/json/document";
import type { Json } from "../../payload/json/value";
import {
  type Alternative,
  alternativesOf,
  everyKeyword,
  gather,
  keyword,
  type Parts,
} from "./parts";

export interface Shape {
  title?: string;
  description?: string;
  default?: Json;
  deprecated: boolean;
  nullable: boolean;
  /** The schema declares the value, or each of its items, a password or write-only. */
  password: boolean;
  /** The forms that the value can take, apart from null. A union has several. */
  variants: [Variant, ...Variant[]];
}

export type Variant = Control & {
  /** The schema's own word for its type, if it has one. */
  type?: string;
  /** The name and description of a union's branch. */
  title?: string;
  description?: string;
  parts: Parts;
};

type Control =
  | { control: "text" | "number" | "checkbox" | "json" }
  | { control: "choice" | "choices"; options: Option[] }
  | { control: "object"; properties: Property[] }
  | { control: "list"; item: () => Shape };

export interface Option {
  /** The option's JSON text. */
  value: string;
  name: string;
}

export interface Property {
  name: string;
  required: boolean;
  shape: () => Shape;
}

/** A value of which nothing is known. */
export const ANYTHING: Shape = {
  deprecated: false,
  nullable: false,
  password: false,
  variants: [{ control: "json", parts: [] }],
};

/** The keywords that give away a type which a schema does not name. */
const IMPLIED_TYPES = { properties: "object", items: "array", format: "string" };

export function shapeOf(schema: Json | undefined): Shape {
  return schema ? describe([schema], schema) : ANYTHING;
}

/** The JSON type of a variant's values, or undefined if the variant allows any type. */
export function valueTypeOf({ type }: Variant): ValueType | undefined {
  const types: ValueType[] = ["object", "array", "string", "number", "boolean"];
  return type === "integer" ? "number" : types.find((each) => each === type);
}

function describe(schemas: Parts, root: Json): Shape {
  const shared = gather(schemas, root);
  const all = alternativesOf(shared, root).flatMap((each) => variantsOf(each, root));
  const options = all.flatMap((each) => (each.control === "choice" ? each.options : []));
  const values = options.filter(({ value }) => value !== "null");
  const choice: Variant[] = [{ control: "choice", options: distinct(values), parts: shared }];
  const [first = ANYTHING.variants[0], ...rest] = [
    ...(values.length > 0 ? choice : []),
    ...all.filter(({ control, type }) => control !== "choice" && type !== "null"),
  ];
  // `Optional[Model]` has its title and description in the one branch that is not null.
  const parts = rest.length === 0 ? [...shared, ...first.parts] : shared;
  return {
    title: keyword(schemas, "title")?.string,
    description: keyword(parts, "description")?.string,
    default: keyword(parts, "default"),
    deprecated: keyword(shared, "deprecated")?.isTrue ?? false,
    nullable:
      values.length < options.length ||
      all.some(({ type }) => type === "null") ||
      keyword(shared, "nullable")?.isTrue === true,
    password: [shared, ...all.map((each) => each.parts)].some((each) =>
      declaresPassword(each, root),
    ),
    variants: [first, ...rest],
  };
}

function declaresPassword(parts: Parts, root: Json): boolean {
  return [...parts, ...gather(everyKeyword(parts, "items"), root)].some(
    (part) => part.get("format")?.string === "password" || part.get("writeOnly")?.isTrue,
  );
}

function variantsOf({ parts, own }: Alternative, root: Json): Variant[] {
  const definition = keyword(own, "$ref")?.string?.split("/").at(-1);
  const title = keyword(own, "title")?.string;
  const description = keyword(own, "description")?.string;
  const options = optionsOf(parts.toReversed(), title);
  if (options) {
    const nulls = typesOf(parts).includes("null") ? [{ value: "null", name: "null" }] : [];
    return [{ control: "choice", options: [...options, ...nulls], parts }];
  }
  return typesOf(parts).map((type) => ({
    ...controlFor(type, parts, root),
    type,
    title: title ?? definition,
    description,
    parts,
  }));
}

function optionsOf(parts: Parts, title: string | undefined): Option[] | undefined {
  const only = keyword(parts, "const");
  if (only) {
    return [{ value: only.compact, name: title ?? nameOf(only) }];
  }
  const names = keyword(parts, "enumNames")?.items;
  return keyword(parts, "enum")?.items.map((value, index) => ({
    value: value.compact,
    name: names?.[index]?.string ?? nameOf(value),
  }));
}

/** A string keeps its quotes where it could be taken for something else. */
function nameOf(value: Json): string {
  return /^(?:\s*|null|true|false)$/.test(value.plain) ? value.compact : value.plain;
}

function distinct(options: Option[]): Option[] {
  return [...new Map(options.map((option) => [option.value, option])).values()];
}

/** The types that every part allows. `[undefined]` stands for any. */
function typesOf(parts: Parts): (string | undefined)[] {
  const lists = everyKeyword(parts, "type").map((type) =>
    [type, ...type.items].flatMap((each) => each.string ?? []),
  );
  if (lists.length === 0) {
    return [Object.entries(IMPLIED_TYPES).find(([name]) => keyword(parts, name))?.[1]];
  }
  return [...new Set(lists.flat())].filter((type) =>
    lists.every((list) => list.includes(type) || (type === "integer" && list.includes("number"))),
  );
}

function controlFor(type: string | undefined, parts: Parts, root: Json): Control {
  switch (type) {
    case "string":
      return { control: "text" };
    case "number":
    case "integer":
      return { control: "number" };
    case "boolean":
      return { control: "checkbox" };
    case "object": {
      const properties = propertiesOf(parts, root);
      return properties.length > 0 ? { control: "object", properties } : { control: "json" };
    }
    case "array":
      return controlForArray(parts, root);
    default:
      return { control: "json" };
  }
}

function propertiesOf(parts: Parts, root: Json): Property[] {
  const declared = everyKeyword(parts, "properties");
  const required = new Set(
    everyKeyword(parts, "required").flatMap(({ items }) => items.map((name) => name.plain)),
  );
  const names = new Set([...declared.flatMap(({ members }) => [...members.keys()]), ...required]);
  return [...names].map((name) => ({
    name,
    required: required.has(name),
    shape: once(() => describe(everyKeyword(declared, name), root)),
  }));
}

/** An array of options or of objects gets controls. Any other array is easier to type as JSON. */
function controlForArray(parts: Parts, root: Json): Control {
  const schemas = keyword(parts, "prefixItems") ? [] : everyKeyword(parts, "items");
  const kinds = alternativesOf(gather(schemas, root), root).map((each) => each.parts);
  const item = once(() => describe(schemas, root));
  if (kinds.length > 0 && kinds.every((each) => optionsOf(each, undefined))) {
    const [first] = item().variants;
    return first.control === "choice" ? { ...first, control: "choices" } : { control: "json" };
  }
  return kinds.some((each) => keyword(each, "properties"))
    ? { control: "list", item }
    : { control: "json" };
}

function once<Result>(make: () => Result): () => Result {
  let made: Result | undefined;
  return () => (made ??= make());
}
