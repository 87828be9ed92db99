// How each state of a problem looks, and which states ask for the user's attention.

import type { ProblemState } from "../api/model";
import { Badge, type Tone } from "../controls/Badge";

const LOOKS: Record<ProblemState, { name: string; tone: Tone; meaning: string }> = {
  open: { name: "Open", tone: "bad", meaning: "The call has not worked since" },
  regressed: { name: "Regressed", tone: "bad", meaning: "It was fixed, and has happened again" },
  fixed: { name: "Fixed", tone: "good", meaning: "The same call has worked since" },
  expected: { name: "Expected", tone: "neutral", meaning: "This failure is marked as right" },
};

/** A closed problem does not count towards the number beside Problems. */
export function isClosed(state: ProblemState | null): boolean {
  return state === "fixed" || state === "expected";
}

export function StateBadge({ state }: { state: ProblemState }) {
  const { name, tone, meaning } = LOOKS[state];
  return (
    <Badge tone={tone} title={meaning}>
      {name}
    </Badge>
  );
}
