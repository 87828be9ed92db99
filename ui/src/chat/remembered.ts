// A value that the browser keeps across reloads, and that components can follow.

import { useSyncExternalStore } from "react";

export class Remembered<Value extends object> {
  #value: Value;
  readonly #listeners = new Set<() => void>();

  /** Where storage is off or full, the value lasts for this page only. */
  constructor(
    private readonly storage: "localStorage" | "sessionStorage",
    private readonly key: string,
    initial: Value,
  ) {
    try {
      this.#value = { ...initial, ...JSON.parse(window[storage].getItem(key) ?? "{}") };
    } catch {
      this.#value = initial;
    }
  }

  readonly get = (): Value => this.#value;

  readonly subscribe = (listener: () => void) => {
    this.#listeners.add(listener);
    return () => void this.#listeners.delete(listener);
  };

  set(value: Value): void {
    this.#value = value;
    for (const listener of this.#listeners) {
      listener();
    }
    try {
      window[this.storage].setItem(this.key, JSON.stringify(value));
    } catch {}
  }
}

export function useRemembered<Value extends object>({ subscribe, get }: Remembered<Value>): Value {
  return useSyncExternalStore(subscribe, get);
}
