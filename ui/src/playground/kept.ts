// Keeps each form's values in the browser, apart from anything that the server lists.

import { useMemo } from "react";
import type { Shape } from "../form/schema/shape";
import { forgetUnfinished } from "../form/unfinished";
import { useValuesText } from "../form/useValuesText";
import type { Slot, UserStore } from "../kept/store";
import { useKeptObject } from "../kept/useKept";
import { Json } from "../payload/json/value";
import { keyOf, type Selection } from "./address";

/** What is known of values that came from a recorded call. */
export interface Provenance {
  /** The values hold a sealed secret. An edit could move it to any field, so no value is stored. */
  isRevealed: boolean;
  /** The paths of the values that were left out, since Staple has them only redacted. */
  lost: string[];
}

export function slotOf(mcpId: string, selection: Selection): Slot {
  return { place: "localStorage", key: `staple.playground ${mcpId} ${keyOf(selection)}` };
}

export const inMemory = ({ key }: Slot): Slot => ({ place: "memory", key });

const provenanceSlot = ({ key }: Slot): Slot => ({ place: "memory", key: `provenance ${key}` });

export function useProvenance(slot: Slot): Provenance | undefined {
  return useKeptObject<Provenance>(provenanceSlot(slot))[0];
}

/** The compact text of a JSON object, or undefined if none was ever kept. */
export function useKeptValues(slot: Slot, shape: Shape) {
  const [text, keep] = useValuesText(slot, shape);
  const values = useMemo(() => {
    const value = Json.read(text ?? "");
    return value?.type === "object" ? value.compact : undefined;
  }, [text]);
  return [values, keep] as const;
}

/** Forgets a form's values, what was half typed in it, and where they came from. */
export function clearValues(store: UserStore, slot: Slot): void {
  forgetUnfinished(store, slot);
  store.write(slot, undefined);
  store.write(provenanceSlot(slot), undefined);
}

/** Puts a recorded call's values in memory only. The form stores the non-secret values later. */
export function takeRecorded(store: UserStore, slot: Slot, text: string, from: Provenance): void {
  clearValues(store, slot);
  store.write(provenanceSlot(slot), JSON.stringify(from));
  store.write(inMemory(slot), text);
}
