// Relates values to the variants of a union: which one a value is, and what it becomes as another.

import { type Json, objectOf } from "../../payload/json/value";
import { type Property, type Shape, type Variant, valueTypeOf } from "./shape";

/** Whether a variant's control can show `value` without changing it. */
export function canShow(variant: Variant, value: Json): boolean {
  switch (variant.control) {
    case "choice":
      return variant.options.some((option) => option.value === value.compact);
    case "choices": {
      const ticked = new Set(value.items.map((item) => item.compact));
      const known = variant.options.filter((option) => ticked.has(option.value));
      return value.type === "array" && known.length === value.items.length;
    }
    default:
      return (valueTypeOf(variant) ?? value.type) === value.type;
  }
}

/** The variant that `value` fits best. A tie goes to `preferred`, or else to the first variant. */
export function variantFor(shape: Shape, value: Json | undefined, preferred?: Variant): Variant {
  const candidates = [preferred ?? shape.variants[0], ...shape.variants];
  return candidates.reduce((best, each) =>
    value && fitness(each, value) > fitness(best, value) ? each : best,
  );
}

/** What is left of `value` once the user has picked `variant`. */
export function recast(value: Json | undefined, variant: Variant): string | undefined {
  if (variant.control !== "object") {
    const stays = value && value.type !== "object" && canShow(variant, value);
    return stays ? value.text : undefined;
  }
  const members = variant.properties.map(
    (property) => [property.name, tagOf(property) ?? value?.get(property.name)?.text] as const,
  );
  return members.some(([, text]) => text !== undefined) ? objectOf(members) : undefined;
}

/** What the picker calls a variant. */
export function nameOfVariant(variant: Variant, shape: Shape): string {
  if (variant.control !== "object") {
    const type = variant.control === "choice" ? "one of the options" : variant.type;
    return variant.title ?? type ?? "any JSON";
  }
  const tag = variant.properties.find(tagOf);
  const own = variant.properties.filter(
    ({ name, required }) =>
      !shape.variants.every((other) =>
        propertiesIn(other).some((each) => each.name === name && each.required === required),
      ),
  );
  const telling = own.some(({ required }) => required) ? own.filter((each) => each.required) : own;
  const names = telling.slice(0, 3).map(({ name }) => name);
  return (
    variant.title ??
    (tag ? `${tag.name}: ${tagOf(tag)}` : names.length > 0 ? `with ${names.join(", ")}` : "object")
  );
}

export function propertiesIn(variant: Variant): Property[] {
  return variant.control === "object" ? variant.properties : [];
}

/** The one value that a property can have, by which a union's variants are told apart. */
function tagOf({ shape }: Property): string | undefined {
  const [only, ...others] = shape().variants;
  return only.control === "choice" && only.options.length === 1 && others.length === 0
    ? only.options[0]?.value
    : undefined;
}

/** Zero for a perfect fit, and lower with each member that is foreign to the variant. */
function fitness(variant: Variant, value: Json): number {
  if (!canShow(variant, value)) {
    return Number.NEGATIVE_INFINITY;
  }
  const foreign = [...value.members].map(([name, member]) => {
    const property = propertiesIn(variant).find((each) => each.name === name);
    if (!property) {
      return variant.control === "object" ? 1 : 0;
    }
    return (tagOf(property) ?? member.compact) === member.compact ? 0 : value.members.size;
  });
  return -foreign.reduce((sum, each) => sum + each, 0);
}
