// What one user has typed or chosen, as the browser keeps it. Each user of a relay has a store of
// their own, so that whoever signs in next in this browser finds none of it.

import { readItem, removeAllBut, writeItem } from "../sign-in/storage";

/** Where a text is kept: for every tab, for this tab through its reloads, or for this page only. */
export type Place = "localStorage" | "sessionStorage" | "memory";

/** Where one text is kept. */
export interface Slot {
  place: Place;
  key: string;
}

export class UserStore {
  /**
   * Every text that this page has read or written. The map also serves when storage is off or full.
   */
  readonly #texts = new Map<string, string | undefined>();
  readonly #storedInPart = new Set<string>();
  readonly #listeners = new Set<() => void>();

  constructor(private readonly prefix: string) {}

  read({ place, key }: Slot): string | undefined {
    if (place !== "memory" && !this.#texts.has(key)) {
      this.#texts.set(key, readItem(place, this.prefix + key) ?? undefined);
    }
    return this.#texts.get(key);
  }

  /** Whether this page holds more of the text than the browser's storage does. */
  isStoredInPart({ key }: Slot): boolean {
    return this.#storedInPart.has(key);
  }

  write(slot: Slot, text: string | undefined): void {
    this.writeInPart(slot, text, text);
  }

  /** For a text with secrets: this page reads `text`, and after a reload `stored` is all there is. */
  writeInPart({ place, key }: Slot, text: string | undefined, stored: string | undefined): void {
    this.#texts.set(key, text);
    if (place !== "memory") {
      writeItem(place, this.prefix + key, stored ?? null);
    }
    if (text === (place === "memory" ? undefined : stored)) {
      this.#storedInPart.delete(key);
    } else {
      this.#storedInPart.add(key);
    }
    for (const listener of this.#listeners) {
      listener();
    }
  }

  readonly subscribe = (listener: () => void): (() => void) => {
    this.#listeners.add(listener);
    return () => this.#listeners.delete(listener);
  };
}

const stores = new Map<string | null, UserStore>();

const prefixOf = (user: string): string => `staple.user ${user} `;

/** `user` is the id of a relay's user, or null on a laptop, which has only one. */
export function storeOf(user: string | null): UserStore {
  const store = stores.get(user) ?? new UserStore(user === null ? "" : prefixOf(user));
  stores.set(user, store);
  return store;
}

/** Erases the stores of all of a relay's users but `user`. With null, erases every user's store. */
export function forgetUsersBut(user: string | null): void {
  for (const other of stores.keys()) {
    if (other !== user) {
      stores.delete(other);
    }
  }
  removeAllBut(user === null ? null : prefixOf(user));
}
