// Waits on conditions, so that no test sleeps for a guessed time.

import { setTimeout as pause } from "node:timers/promises";

const PATIENCE_MS = 45_000;

type Missing = undefined | null | false;

/** Polls `look` until it finds something. `what` is only asked for when patience runs out. */
export async function waitFor<T>(
  what: string | (() => string),
  look: () => T | Missing | Promise<T | Missing>,
): Promise<T> {
  const began = Date.now();
  while (Date.now() - began < PATIENCE_MS) {
    const found = await look();
    if (found !== undefined && found !== null && found !== false) return found;
    // A look may start a process, which takes the CPU from what is waited for.
    await pause(Math.min(25 + (Date.now() - began) / 3, 400));
  }
  throw new Error(`Gave up waiting for ${typeof what === "string" ? what : what()}`);
}
