// Finds the part of a message that the tree opens at, such as a call's arguments.

import { type JsonDocument, type Node, ROOT } from "../json/document";
import { decodeString } from "../json/tokens";

/** The keys that lead from the top of a document to one of its values. */
export type KeyPath = readonly string[];

/** The value at the first of `paths` that the document has, or else its root. */
export function leadOf(document: JsonDocument, paths: readonly KeyPath[]): Node {
  return paths.map((path) => follow(document, path)).find((node) => node !== undefined) ?? ROOT;
}

/** A duplicate key leads nowhere, since showing one of its values would hide the other. */
function follow(document: JsonDocument, path: KeyPath): Node | undefined {
  let node = ROOT;
  for (const name of path) {
    const isNamed = (child: Node) => decodeString(document.key(child) ?? "") === name;
    const [member, duplicate] =
      document.type(node) === "object" ? document.children(node, isNamed) : [];
    if (member === undefined || duplicate !== undefined) {
      return undefined;
    }
    node = member;
  }
  return node;
}
