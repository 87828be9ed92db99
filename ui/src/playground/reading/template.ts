// Expands a resource's URI template (RFC 6570) with one string for each variable.
//
// The url-template package gets some URIs wrong: it re-encodes the server's literal text, leaves a
// value such as "50%discount" unencoded, and throws when a prefix ends inside an emoji.

const EXPRESSION = /\{([+#./;?&]?)([^{}]+)\}/g;

/** What an operator puts first and between values, and whether it writes their names. */
const OPERATORS: Record<string, [first: string, between: string, named: boolean]> = {
  "": ["", ",", false],
  "+": ["", ",", false],
  "#": ["#", ",", false],
  ".": [".", ".", false],
  "/": ["/", "/", false],
  ";": [";", ";", true],
  "?": ["?", "&", true],
  "&": ["&", "&", true],
};

interface Variable {
  name: string;
  /** Leaving the variable out would leave a hole in the URI. */
  required: boolean;
}

export function variablesOf(template: string): Variable[] {
  const all = [...template.matchAll(EXPRESSION)].flatMap(([, operator, list = ""]) =>
    specsIn(list).map(({ name }) => ({ name, required: operator === "" || operator === "+" })),
  );
  return [...new Map(all.map((variable) => [variable.name, variable])).values()];
}

export function expand(template: string, valueFor: (name: string) => string | undefined): string {
  return template.replace(EXPRESSION, (_, operator: string, list: string) => {
    const [first, between, named] = OPERATORS[operator] ?? [];
    const values = specsIn(list).flatMap(({ name, length }) => {
      const value = valueFor(name);
      if (value === undefined) {
        return [];
      }
      const encoded = encode([...value].slice(0, length).join(""), /[+#]/.test(operator));
      return named ? `${name}=${encoded}` : encoded;
    });
    return values.length > 0 ? first + values.join(between) : "";
  });
}

function specsIn(list: string): { name: string; length: number | undefined }[] {
  return list.split(",").map((spec) => {
    const [name = "", length] = spec.trim().replace(/\*$/, "").split(":");
    return { name, length: length ? Number(length) : undefined };
  });
}

function encode(value: string, keepsReserved: boolean): string {
  const unsafe = keepsReserved ? /%(?![\dA-Fa-f]{2})|[^\w.~:/?#[\]@!$&'()*+,;=%-]/gu : /[^\w.~-]/gu;
  return value.replace(unsafe, (character) =>
    Array.from(
      new TextEncoder().encode(character),
      (byte) => `%${byte.toString(16).toUpperCase().padStart(2, "0")}`,
    ).join(""),
  );
}
