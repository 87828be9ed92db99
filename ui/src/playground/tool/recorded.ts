// Reads a recorded call's arguments as they were sent, for the form that is to send them again.

import { readDetail, readRevealed } from "../../attempt/queries";
import { Json } from "../../payload/json/value";
import type { Provenance } from "../kept";

const REDACTED = "[redacted]";

export interface Recorded extends Provenance {
  /** The compact text of a JSON object. */
  text: string;
}

export async function readRecorded(attempt: string, signal: AbortSignal): Promise<Recorded> {
  const stored = await readDetail(attempt, signal);
  const real = stored.sent?.sealed ? await readRevealed(attempt, signal) : stored;
  const value = Json.read(Json.read(real.arguments ?? "")?.compact ?? "");
  if (value?.type !== "object") {
    throw new Error("The call's arguments are not a JSON object. Try it again from its row.");
  }

  // An agent's own credentials are never stored, so nothing can take their place.
  const lost: string[] = [];
  function withoutLost(parent: Json, path: string[]): string {
    return parent.rewritten((child, name) => {
      if (child.string?.includes(REDACTED)) {
        lost.push([...path, name].join("."));
        return undefined;
      }
      return withoutLost(child, [...path, name]);
    });
  }
  const text = stored.sent?.redacted ? withoutLost(value, []) : value.text;
  return { text, isRevealed: real.arguments !== stored.arguments, lost };
}
