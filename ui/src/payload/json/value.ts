// Reads and builds JSON a value at a time. Values travel as their exact text, never as numbers.

import { finish } from "../work";
import { type JsonDocument, type Node, ROOT, type ValueType } from "./document";
import { printCompact, printIndented } from "./print";
import { scan } from "./scan";
import { decodeString } from "./tokens";

/**
 * One value in a document. An accessor for another type gives undefined or empty, and never throws.
 */
export class Json {
  #members?: Map<string, Json>;
  #items?: Json[];

  private constructor(
    private readonly document: JsonDocument,
    private readonly node: Node,
  ) {}

  /** Undefined for a text that is not JSON. */
  static read(text: string): Json | undefined {
    const { document } = finish(scan(text));
    return document ? new Json(document, ROOT) : undefined;
  }

  get type(): ValueType {
    return this.document.type(this.node);
  }

  get text(): string {
    return this.document.text(this.node);
  }

  get compact(): string {
    return printCompact(this.document, this.node);
  }

  get indented(): string {
    return printIndented(this.document, this.node);
  }

  /** The value as a user would read it: a string's content, or else the JSON text. */
  get plain(): string {
    return this.string ?? this.compact;
  }

  get string(): string | undefined {
    return this.type === "string" ? decodeString(this.text) : undefined;
  }

  /** The number as a float. It may be rounded, so use it only for charts and counts. */
  get approximate(): number | undefined {
    return this.type === "number" ? Number(this.text) : undefined;
  }

  get isTrue(): boolean {
    return this.text === "true";
  }

  /** Of duplicate keys the last counts, as it does for most servers. */
  get members(): ReadonlyMap<string, Json> {
    this.#members ??= new Map(this.#children("object").map((child) => [child.#name, child]));
    return this.#members;
  }

  get items(): readonly Json[] {
    this.#items ??= this.#children("array");
    return this.#items;
  }

  get(name: string): Json | undefined {
    return this.members.get(name);
  }

  /** The text of this object with one member set, or removed. The others keep their spelling. */
  with(name: string, value: string | undefined): string {
    const members = this.#children("object");
    const last = members.findLast((member) => member.#name === name);
    const kept = members.flatMap((member) => {
      const text = member === last ? value : member.#name === name ? undefined : member.text;
      return text === undefined ? [] : `${this.document.key(member.node)}:${text}`;
    });
    const added = last || value === undefined ? [] : `${quote(name)}:${value}`;
    return `{${kept.concat(added).join(",")}}`;
  }

  /**
   * The text of this value with each member or item replaced, or left out for undefined. Keys keep
   * their spelling, duplicates too. An item's name is its index.
   */
  rewritten(rewrite: (child: Json, name: string) => string | undefined): string {
    if (this.type === "array") {
      return arrayOf(this.items.flatMap((item, index) => rewrite(item, String(index)) ?? []));
    }
    if (this.type !== "object") {
      return this.text;
    }
    const members = this.#children("object").flatMap((member) => {
      const text = rewrite(member, member.#name);
      return text === undefined ? [] : `${this.document.key(member.node)}:${text}`;
    });
    return `{${members.join(",")}}`;
  }

  get #name(): string {
    return decodeString(this.document.key(this.node) ?? "");
  }

  #children(type: ValueType): Json[] {
    const children = this.type === type ? this.document.children(this.node) : [];
    return Array.from(children, (child) => new Json(this.document, child));
  }
}

/** The JSON text of a string. */
export const quote = (text: string): string => JSON.stringify(text);

/** The JSON text of an object, from the JSON texts of its members. Undefined ones are left out. */
export function objectOf(members: Iterable<readonly [string, string | undefined]>): string {
  const given = [...members].filter(([, text]) => text !== undefined);
  return `{${given.map(([name, text]) => `${quote(name)}:${text}`).join(",")}}`;
}

/** The JSON text of an array, from the JSON texts of its items. */
export const arrayOf = (items: readonly string[]): string => `[${items.join(",")}]`;
