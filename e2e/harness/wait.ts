// Waits on conditions, so that no test sleeps for a guessed time.

import { setTimeout as pause } from "node:timers/promises";

const PATIENCE_MS = 45_000;

type Missing = undefined | null | false;

/** Polls `look` until it finds something. `what` is only asked for when patience runs out. */
export async function waitFor<T>(
  what: string | (() => string),
  look: () => T | Missing | Promise<T | Missing>,
): Promise<T> {
  const deadline = Date.now() + PATIENCE_MS;
  while (Date.now() < deadline) {
    const found = await look();
    if (found !== undefined && found !== null && found !== false) return found;
    await pause(25);
  }
  throw new Error(`Gave up waiting for ${typeof what === "string" ? what : what()}`);
}
