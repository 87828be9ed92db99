// Gathers an attempt's replays from the several places that hear of them.

import type { Attempt } from "../../api/model";
import { isListed } from "../../timeline/filter";

/** Such a replay says nothing of whether the original's caller would fare better now. */
export function isByAnotherCaller({ notes }: Attempt): boolean {
  return notes.some(({ code }) => code === "other_caller");
}

/** The latest revision of each replay of `original` among `candidates`, newest replay first. */
export function replaysOf(original: string, candidates: readonly Attempt[]): Attempt[] {
  const latest = new Map<string, Attempt>();
  for (const candidate of candidates) {
    // A replay's handshake names the original too. It is the outcome only if it failed.
    const isReplay = candidate.replay_of === original && isListed(candidate);
    const known = latest.get(candidate.id);
    if (isReplay && (!known || known.revision < candidate.revision)) {
      latest.set(candidate.id, candidate);
    }
  }
  return [...latest.values()].sort(
    (a, b) => Date.parse(b.time) - Date.parse(a.time) || b.seq - a.seq,
  );
}
