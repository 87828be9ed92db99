// Writes a document out again with other spacing. Every token stays as it was spelled.

import { type JsonDocument, type Node, ROOT } from "./document";

/** Prints one member per line. */
export const printIndented = (document: JsonDocument, node = ROOT) => print(document, node, "\n");

/** On one line, with no space between tokens. */
export const printCompact = (document: JsonDocument, node = ROOT) => print(document, node, "");

/** `lineBreak` starts a line at the node's own indentation, or is empty for no spacing at all. */
function print(document: JsonDocument, node: Node, lineBreak: string): string {
  const type = document.type(node);
  if (type !== "object" && type !== "array") {
    return document.text(node);
  }
  const inner = lineBreak && `${lineBreak}  `;
  const members = Array.from(document.children(node), (child) => {
    const key = document.key(child);
    const label = key === null ? "" : `${key}:${lineBreak && " "}`;
    return inner + label + print(document, child, inner);
  });
  const body = members.length === 0 ? "" : members.join(",") + lineBreak;
  return type === "object" ? `{${body}}` : `[${body}]`;
}
