// Lays arguments out for editing, and checks what the user made of them. Only spacing ever changes.

import { ROOT } from "../../payload/json/document";
import { describeFault } from "../../payload/json/fault";
import { printCompact, printIndented } from "../../payload/json/print";
import { scan } from "../../payload/json/scan";
import { finish } from "../../payload/work";

/** A browser lays a textarea out whole on every key, which is too slow past about this length. */
export const MAX_EDITABLE_LENGTH = 200_000;

type Checked = { text: string; problem: null } | { text: null; problem: string };

/** Null for arguments that are too long to edit. */
export function draftOf(original: string): string | null {
  if (original.length > MAX_EDITABLE_LENGTH) {
    return null;
  }
  const { document } = finish(scan(original));
  const indented = document && printIndented(document);
  return indented !== null && indented.length <= MAX_EDITABLE_LENGTH ? indented : original;
}

/** The text to send, without the editor's spacing, or else what is wrong with the draft. */
export function checkDraft(draft: string): Checked {
  const { document, fault } = finish(scan(draft));
  if (document === null) {
    return { text: null, problem: describeFault(draft, fault) };
  }
  return document.type(ROOT) === "object"
    ? { text: printCompact(document), problem: null }
    : { text: null, problem: "The arguments must be a JSON object." };
}
