// Untangles `$ref`, `allOf`, `anyOf` and `oneOf` into plain lists of schemas that apply together.

import type { Json } from "../../payload/json/value";

/** Schemas that all apply to one value. The first to have a keyword is the one that is shown. */
export type Parts = readonly Json[];

/** `schemas`, and all that they refer to or include. Each comes once, which also ends cycles. */
export function gather(schemas: Parts, root: Json): Parts {
  const parts = new Set<Json>();
  const waiting = [...schemas];
  for (let part = waiting.shift(); part; part = waiting.shift()) {
    if (!parts.has(part)) {
      parts.add(part);
      const target = resolve(part.get("$ref")?.string ?? "", root);
      waiting.unshift(...(target ? [target] : []), ...(part.get("allOf")?.items ?? []));
    }
  }
  return [...parts];
}

export interface Alternative {
  /** The schemas that all alternatives share, followed by this alternative's own. */
  parts: Parts;
  own: Parts;
}

/** Unions within unions multiply, and past this many a picker would be of no use. */
const MAX_ALTERNATIVES = 1000;
const MAX_UNION_DEPTH = 16;

/** Each way of taking one branch of every union, or nothing if there are too many. */
export function alternativesOf(shared: Parts, root: Json): Alternative[] {
  const found: Alternative[] = [];
  function branch(parts: Parts, decided: Json[]): boolean {
    const union = parts
      .flatMap((part) => [part.get("oneOf"), part.get("anyOf")])
      .find((each) => each?.items.length && !decided.includes(each));
    if (!union) {
      return found.push({ parts, own: parts.slice(shared.length) }) <= MAX_ALTERNATIVES;
    }
    return (
      decided.length < MAX_UNION_DEPTH &&
      union.items.every((each) => branch(gather([...parts, each], root), [...decided, union]))
    );
  }
  return branch(shared, []) ? found : [];
}

export function keyword(parts: Parts, name: string): Json | undefined {
  return parts.find((part) => part.get(name))?.get(name);
}

/** The keyword's value in each part that has it. */
export function everyKeyword(parts: Parts, name: string): Json[] {
  return parts.flatMap((part) => part.get(name) ?? []);
}

/** Follows a pointer or an anchor within `root`. Nothing is ever fetched. */
function resolve(reference: string, root: Json): Json | undefined {
  const [base, fragment = ""] = reference.split("#");
  if (reference === "" || (base !== "" && base !== root.get("$id")?.string)) {
    return undefined;
  }
  const [anchor = "", ...steps] = unescaped(fragment).split("/");
  return steps
    .map((step) => step.replaceAll("~1", "/").replaceAll("~0", "~"))
    .reduce(
      (at, step) => at?.get(step) ?? at?.items[Number(step)],
      anchor === "" ? root : anchored(anchor, root),
    );
}

function anchored(name: string, within: Json): Json | undefined {
  if (within.get("$anchor")?.string === name || within.get("$id")?.string === `#${name}`) {
    return within;
  }
  for (const child of [...within.members.values(), ...within.items]) {
    const found = anchored(name, child);
    if (found) {
      return found;
    }
  }
}

function unescaped(fragment: string): string {
  try {
    return decodeURIComponent(fragment);
  } catch {
    return fragment;
  }
}
