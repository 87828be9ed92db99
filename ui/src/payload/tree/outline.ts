// Arranges a document as the items of a tree. No item has more than a hundred children, since
// longer runs are gathered into ranges: so a million values are three steps from their array.

import { type JsonDocument, type Node, ROOT } from "../json/document";
import { piecesOf } from "../pieces";
import type { Filtered } from "./filter";
import { type Image, imageIn } from "./image";

/** `node` is the value that the item shows, or shows a part of. */
export type Item = { id: string; node: Node } & (
  | { kind: "value" }
  | { kind: "range"; from: number; to: number }
  | { kind: "text"; text: string }
  | { kind: "image"; image: Image }
);

export interface Row {
  item: Item;
  depth: number;
  parent: Row | null;
  /** The row's place among its `siblings`, from 1. */
  position: number;
  siblings: number;
  /** Undefined for a row that does not fold. */
  open: boolean | undefined;
}

/** The ids of the items that are unfolded. */
export type Unfolded = ReadonlySet<string>;

/** A longer string shows only this much on its own row, and unfolds into its text. */
export const INLINE_LENGTH = 400;
const PIECE_LENGTH = 2000;
const MAX_CHILDREN = 100;

const valueItem = (node: Node): Item => ({ kind: "value", id: `${node}`, node });

export class Outline {
  readonly root: Item;
  readonly #parts = new Map<Node, Int32Array | string[]>();

  constructor(
    readonly document: JsonDocument,
    readonly filtered: Filtered | null = null,
    top: Node = ROOT,
  ) {
    this.root = valueItem(top);
  }

  /** A picture unfolds to its full size, and anything else into its children. */
  folds({ kind, node }: Item): boolean {
    if (kind !== "value") {
      return kind !== "text";
    }
    return this.document.after(node) > node + 1 || this.isProse(node);
  }

  /**
   * Whether the node is a string that reads better unfolded: a long one, or one of several lines.
   */
  isProse(node: Node): boolean {
    if (this.document.type(node) !== "string" || this.document.size(node) > 0) {
      return false;
    }
    const text = this.document.text(node);
    return text.length > INLINE_LENGTH || this.document.value(node).includes("\n");
  }

  /** What a value unfolds into: the children that the filter keeps, or the pieces of its text. */
  parts(node: Node): Int32Array | string[] {
    let parts = this.#parts.get(node);
    if (parts === undefined) {
      parts = this.isProse(node)
        ? piecesOf(this.document.value(node), PIECE_LENGTH)
        : this.document.children(node, this.filtered?.keeps);
      this.#parts.set(node, parts);
    }
    return parts;
  }

  children(item: Item): Item[] {
    const { node } = item;
    if (item.kind === "range") {
      return this.#run(node, item.from, item.to);
    }
    if (item.kind !== "value") {
      return [];
    }
    const children = this.#run(node, 0, this.parts(node).length);
    const image = imageIn(this.document, node);
    return image ? [{ kind: "image", id: `${node}-image`, node, image }, ...children] : children;
  }

  /** The rows on show, from top to bottom. */
  rows(unfolded: Unfolded): Row[] {
    const rows: Row[] = [];
    const add = (items: Item[], parent: Row | null) => {
      for (const [index, item] of items.entries()) {
        const open = this.folds(item) ? unfolded.has(item.id) : undefined;
        const depth = parent ? parent.depth + 1 : 0;
        const row = { item, depth, parent, position: index + 1, siblings: items.length, open };
        rows.push(row);
        if (open) {
          add(this.children(item), row);
        }
      }
    };
    add(this.filtered?.matches === 0 ? [] : [this.root], null);
    return rows;
  }

  /** The items for the parts of `node` from `from` up to `to`. */
  #run(node: Node, from: number, to: number): Item[] {
    let step = 1;
    while (to - from > step * MAX_CHILDREN) {
      step *= MAX_CHILDREN;
    }
    const parts = this.parts(node);
    const items: Item[] = [];
    for (let index = from; index < to; index += step) {
      const part = parts[index] ?? "";
      const end = Math.min(index + step, to);
      if (end - index > 1) {
        items.push({ kind: "range", id: `${node}-${index}-${end}`, node, from: index, to: end });
      } else if (typeof part === "string") {
        items.push({ kind: "text", id: `${node}-${index}`, node, text: part });
      } else {
        items.push(valueItem(part));
      }
    }
    return items;
  }
}
