// Finds the secrets among a form's values, which are masked and stay out of the browser's storage.

import { Json } from "../payload/json/value";
import { ANYTHING, type Shape } from "./schema/shape";
import { propertiesIn, variantFor } from "./schema/variants";
import { isSecretName, namesASecret } from "./secret-names";

const DECLARATION = /"format"\s*:\s*"password"|"writeOnly"\s*:\s*true/;
const TITLE = /"title"\s*:\s*"([^"\\]*)"/g;

/** A value that is one of the schema's own options is no secret, whatever it is called. */
export function isSecretField(name: string, shape: Shape): boolean {
  const isTyped = shape.variants.some(({ control }) => control !== "choice");
  return isTyped && (shape.password || isSecretName(name) || isSecretName(shape.title ?? ""));
}

/** Whether a form has a secret field at any depth. */
export function hasSecretField({ variants }: Shape): boolean {
  // A variant's first part is the whole schema, with all that it refers to.
  const schema = variants[0].parts[0]?.text ?? "";
  const titles = Array.from(schema.matchAll(TITLE), ([, title = ""]) => title);
  return (
    DECLARATION.test(schema) ||
    namesASecret(schema) ||
    titles.some(isSecretName) ||
    propertiesIn(variants[0]).some(({ name, shape }) => isSecretField(name, shape()))
  );
}

/** The JSON text with its secret fields left out. All else keeps its spelling. */
export function withoutSecrets(text: string, shape: Shape): string | undefined {
  const value = Json.read(text);
  return value && publicPartOf(value, shape);
}

function publicPartOf(value: Json, shape: Shape): string {
  if (value.type !== "object" && value.type !== "array") {
    return value.text;
  }
  const variant = variantFor(shape, value);
  const item = variant.control === "list" ? variant.item() : ANYTHING;
  const declared = [variant, ...shape.variants].flatMap(propertiesIn);
  return value.rewritten((child, name) => {
    const own = declared.find((property) => property.name === name)?.shape() ?? item;
    const isFlag = child.type === "boolean" || child.type === "null";
    return !isFlag && isSecretField(name, own) ? undefined : publicPartOf(child, own);
  });
}

/** Marks a question's only field as a password if the question's message asks for one. */
export function askedBy(message: string, shape: Shape): Shape {
  const [variant] = shape.variants;
  const [only, another] = propertiesIn(variant);
  if (variant.control !== "object" || !only || another || !/pass(?:word|phrase)/i.test(message)) {
    return shape;
  }
  const field = { ...only.shape(), password: true };
  return { ...shape, variants: [{ ...variant, properties: [{ ...only, shape: () => field }] }] };
}
