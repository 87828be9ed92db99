// Keeps each form's values in the browser, apart from anything that the server lists.

import { useState } from "react";
import { Json } from "../payload/json/value";
import { keyOf, type Selection } from "./address";

/** What the browser would not store, because it is too long or storage is off, lasts for this page. */
const unstored = new Map<string, string>();

const storageKey = (mcpId: string, selection: Selection) =>
  `staple.playground ${mcpId} ${keyOf(selection)}`;

/** The compact text of a JSON object, or undefined if none was ever kept. Read once, on mounting. */
export function useKept(mcpId: string, selection: Selection) {
  const [text, setText] = useState(() => recall(storageKey(mcpId, selection)));
  function change(next: string | undefined) {
    keep(mcpId, selection, next);
    setText(next);
  }
  return [text, change] as const;
}

export function keep(mcpId: string, selection: Selection, text: string | undefined): void {
  const key = storageKey(mcpId, selection);
  unstored.delete(key);
  try {
    // Removed first, so that older values do not come back if these are refused.
    localStorage.removeItem(key);
    if (text !== undefined) {
      localStorage.setItem(key, text);
    }
  } catch {
    unstored.set(key, text ?? "");
  }
}

function recall(key: string): string | undefined {
  try {
    const value = Json.read(unstored.get(key) ?? localStorage.getItem(key) ?? "");
    return value?.type === "object" ? value.compact : undefined;
  } catch {
    return undefined;
  }
}
