// State that outlives its component, in the store of whoever is signed in.

import { useCallback, useMemo, useSyncExternalStore } from "react";
import { useAccount } from "../sign-in/me";
import { type Slot, storeOf, type UserStore } from "./store";

/** A request that ends after its user has left still writes to that user's store. */
export function useUserStore(): UserStore {
  return storeOf(useAccount()?.id ?? null);
}

/** The text is undefined while none is kept. */
export function useKeptText({ place, key }: Slot) {
  const store = useUserStore();
  const text = useSyncExternalStore(store.subscribe, () => store.read({ place, key }));
  const keep = useCallback(
    (next: string | undefined) => store.write({ place, key }, next),
    [store, place, key],
  );
  return [text, keep] as const;
}

/** For Staple's own objects. A payload is kept as text, since `JSON.parse` would round it. */
export function useKeptObject<Value extends object>(slot: Slot) {
  const [text, keepText] = useKeptText(slot);
  const value = useMemo(() => parseKept<Value>(text), [text]);
  const keep = useCallback((next: Value | undefined) => keepText(JSON.stringify(next)), [keepText]);
  return [value, keep] as const;
}

/** Undefined for a text that is missing or damaged. */
export function parseKept<Value extends object>(text: string | undefined): Value | undefined {
  try {
    const value: unknown = JSON.parse(text ?? "null");
    return typeof value === "object" && value !== null ? (value as Value) : undefined;
  } catch {
    return undefined;
  }
}
