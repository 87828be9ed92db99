// Keeps each form's values in the browser, apart from anything that the server lists.

import { useMemo } from "react";
import { forgetUnfinished } from "../form/unfinished";
import type { Slot, UserStore } from "../kept/store";
import { useKeptText } from "../kept/useKept";
import { Json } from "../payload/json/value";
import { keyOf, type Selection } from "./address";

export function slotOf(mcpId: string, selection: Selection): Slot {
  return { place: "localStorage", key: `staple.playground ${mcpId} ${keyOf(selection)}` };
}

/** The compact text of a JSON object, or undefined if none was ever kept. */
export function useKeptValues(slot: Slot) {
  const [text, keep] = useKeptText(slot);
  const values = useMemo(() => {
    const value = Json.read(text ?? "");
    return value?.type === "object" ? value.compact : undefined;
  }, [text]);
  return [values, keep] as const;
}

/** Values from elsewhere also take the place of what was half typed in the form. */
export function replaceValues(store: UserStore, slot: Slot, text: string | undefined): void {
  forgetUnfinished(store, slot);
  store.write(slot, text);
}
