// Turns what the user typed into JSON text, digit for digit, or says why it is not JSON yet.

import { spellingProblem } from "../controls/number";
import { describeFault } from "../payload/json/fault";
import { printCompact } from "../payload/json/print";
import { scan } from "../payload/json/scan";
import { finish } from "../payload/work";

/** An undefined `value` leaves the field out. */
export type Typed = { value: string | undefined; problem?: never } | { problem: string };

const NUMBER_PARTS = /^([+-]?)0*(\d*)(?:\.(\d*))?([eE][+-]?\d+)?$/;

/** Takes ".5", "5." and "007" too, which JSON spells otherwise. */
export function readNumber(typed: string): Typed {
  const text = typed.trim();
  if (text === "") {
    return { value: undefined };
  }
  const problem = spellingProblem(text);
  if (problem) {
    return { problem };
  }
  const [, sign, whole, fraction, exponent = ""] = NUMBER_PARTS.exec(text) ?? [];
  const digits = (whole || "0") + (fraction ? `.${fraction}` : "");
  return { value: (sign === "-" ? "-" : "") + digits + exponent };
}

/** A number, one up or down. Undefined for one with an exponent, which has no obvious step. */
export function stepped(number: string, step: 1n | -1n): string | undefined {
  const [, whole, fraction = ""] = /^(-?\d+)(?:\.(\d+))?$/.exec(number) ?? [];
  if (whole === undefined) {
    return undefined;
  }
  const unit = 10n ** BigInt(fraction.length);
  const scaled = BigInt(whole + fraction) + step * unit;
  const size = scaled < 0n ? -scaled : scaled;
  const decimals = fraction && `.${String(size % unit).padStart(fraction.length, "0")}`;
  return `${scaled < 0n ? "-" : ""}${size / unit}${decimals}`;
}

export function readJson(typed: string): Typed {
  if (typed.trim() === "") {
    return { value: undefined };
  }
  const { document, fault } = finish(scan(typed));
  return document ? { value: printCompact(document) } : { problem: describeFault(typed, fault) };
}

/** An empty text reads as the empty object. */
export function readObject(typed: string): Typed {
  const read = readJson(typed.trim() === "" ? "{}" : typed);
  return read.problem === undefined && read.value?.startsWith("{") === false
    ? { problem: "Invalid JSON: the parameters must be an object." }
    : read;
}
