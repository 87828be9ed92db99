// Says why a typed text is not the number that a box wants.

import { formatNumber } from "../format/quantities";

export interface Limits {
  min: number;
  max?: number;
  whole?: boolean;
}

const NUMBER = /^[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?$/i;

/** A comma is never guessed at: 1,500 is one and a half in much of the world. */
export function spellingProblem(text: string): string | undefined {
  if (NUMBER.test(text)) {
    return undefined;
  }
  return /\d,|,\d/.test(text)
    ? "A number cannot have a comma. Write thousands as 1500, and a fraction as 1.5."
    : "This is not a number.";
}

/**
 * Undefined for an empty or valid text. For a valid text, `Number(typed)` is what the user sees.
 */
export function numberProblem(typed: string, limits: Limits): string | undefined {
  const { min, max = Number.MAX_SAFE_INTEGER, whole = false } = limits;
  const text = typed.trim();
  if (text === "") {
    return undefined;
  }
  const misspelt = spellingProblem(text);
  if (misspelt) {
    return misspelt;
  }
  const number = Number(text);
  if (number < min) {
    return `This must be at least ${formatNumber(min)}.`;
  }
  if (number > max) {
    return `This must be at most ${formatNumber(max)}.`;
  }
  return whole && !Number.isInteger(number) ? "This must be a whole number." : undefined;
}
