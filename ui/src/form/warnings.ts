// Hands each of a validator's complaints down to the field that it is about.

import { decodeString } from "../payload/json/tokens";

export interface Warning {
  /** The keys and indexes that lead from the value at hand to the one at fault. */
  steps: string[];
  message: string;
}

const STEP = /\.([^.[]+)|\[(\d+)\]|\[("(?:[^"\\]|\\.)*")\]/g;

/** `path` is such as `$.a[0]["b c"]`. */
export function warningAt({ path, message }: { path: string; message: string }): Warning {
  const steps = Array.from(
    path.matchAll(STEP),
    ([, word, index, quoted = ""]) => word ?? index ?? decodeString(quoted),
  );
  return { steps, message };
}

/** The warnings about one member or item, with paths relative to it. */
export function warningsWithin(warnings: Warning[], step: string): Warning[] {
  return warnings
    .filter(({ steps }) => steps[0] === step)
    .map(({ steps, message }) => ({ steps: steps.slice(1), message }));
}

export function wordWarning({ steps, message }: Warning): string {
  return steps.length > 0
    ? `${steps.join(".")}: ${message}`
    : message.charAt(0).toUpperCase() + message.slice(1);
}
