// An index of the values in a JSON text. It holds offsets and never values, so big integers,
// `1.0`, escapes, duplicate keys and key order all survive, and a million values are not a
// million objects.

import { decodeString, endOfString } from "./tokens";

/** A value's number, in the order of the text: its descendants are the nodes right after it. */
export type Node = number;
export type ValueType = "object" | "array" | "string" | "number" | "boolean" | "null";

export const ROOT: Node = 0;
export const NO_NODE: Node = -1;
export const MAX_DEPTH = 128;

/** The key offset of a value that has no key. No real key is at offset 0. */
export const NO_KEY = 0;

const TYPES: Record<string, ValueType> = {
  "{": "object",
  "[": "array",
  '"': "string",
  t: "boolean",
  f: "boolean",
  n: "null",
};

/** A string that holds JSON has one child: the root of that JSON, in a source of its own. */
export class JsonDocument {
  /** How many nodes there are. */
  length = 0;
  readonly sources: string[] = [];
  readonly #source: Int32Array;
  readonly #key: Int32Array;
  readonly #start: Int32Array;
  readonly #end: Int32Array;
  readonly #parent: Int32Array;
  readonly #position: Int32Array;
  readonly #after: Int32Array;

  /** Allocates room for the densest text of that length. Unwritten room costs no memory. */
  constructor(textLength: number) {
    const column = () => new Int32Array(Math.ceil(textLength / 2) + MAX_DEPTH + 1);
    this.#source = column();
    this.#key = column();
    this.#start = column();
    this.#end = column();
    this.#parent = column();
    this.#position = column();
    this.#after = column();
  }

  /** Begins a value. Whatever is added until it is closed lies inside it. */
  add(source: number, key: number, start: number, parent: Node, position: number): Node {
    const node = this.length++;
    this.#source[node] = source;
    this.#key[node] = key;
    this.#start[node] = start;
    this.#parent[node] = parent;
    this.#position[node] = position;
    this.#after[node] = NO_NODE;
    return node;
  }

  close(node: Node, end: number): void {
    this.#end[node] = end;
    this.#after[node] = this.length;
  }

  /** Ends at `end` every value that was begun and never closed. */
  closeAll(end: number): void {
    for (let node = this.length - 1; node !== NO_NODE; node = this.parent(node)) {
      if (this.after(node) === NO_NODE) {
        this.close(node, end);
      }
    }
  }

  parent(node: Node): Node {
    return this.#parent[node] ?? NO_NODE;
  }

  /** The node's index among its parent's children. */
  position(node: Node): number {
    return this.#position[node] ?? 0;
  }

  /** The first later node that is not inside `node`. */
  after(node: Node): Node {
    return this.#after[node] ?? this.length;
  }

  type(node: Node): ValueType {
    return TYPES[this.#sourceOf(node).charAt(this.#start[node] ?? 0)] ?? "number";
  }

  /** How many children the node has. */
  size(node: Node): number {
    let last = this.after(node) - 1;
    if (last === node) {
      return 0;
    }
    while (this.parent(last) !== node) {
      last = this.parent(last);
    }
    return this.position(last) + 1;
  }

  /** The node's children, or only the `wanted` children. */
  children(node: Node, wanted?: (child: Node) => boolean): Int32Array {
    const children = new Int32Array(this.size(node));
    let count = 0;
    for (let child = node + 1; child < this.after(node); child = this.after(child)) {
      if (!wanted || wanted(child)) {
        children[count++] = child;
      }
    }
    return children.subarray(0, count);
  }

  /** The node's exact JSON text. */
  text(node: Node): string {
    return this.#sourceOf(node).slice(this.#start[node], this.#end[node]);
  }

  /** The exact text of the node's key, quotes and all, if the node is a member of an object. */
  key(node: Node): string | null {
    const start = this.#key[node] ?? NO_KEY;
    const source = this.#sourceOf(node);
    return start === NO_KEY ? null : source.slice(start, endOfString(source, start));
  }

  /** The node's value as a user would copy it: a string's content, or else the exact JSON text. */
  value(node: Node): string {
    return this.type(node) === "string" ? decodeString(this.text(node)) : this.text(node);
  }

  /** The node's path, such as `$.a[0]["b c"]`. A path continues into a string that holds JSON. */
  path(node: Node): string {
    const parent = this.parent(node);
    if (parent === NO_NODE) {
      return "$";
    }
    const key = this.key(node);
    if (key === null) {
      return this.path(parent) + (this.type(parent) === "array" ? `[${this.position(node)}]` : "");
    }
    const name = decodeString(key);
    return this.path(parent) + (/^[A-Za-z_]\w*$/.test(name) ? `.${name}` : `[${key}]`);
  }

  #sourceOf(node: Node): string {
    return this.sources[this.#source[node] ?? 0] ?? "";
  }
}
