// What a replay after a save found: fixed, still failing, or now failing differently.

import type { Attempt } from "../../api/model";
import { Badge, type Tone } from "../../controls/Badge";
import { ClockTime } from "../../format/Time";

const TONE_OF: Record<NonNullable<Attempt["recheck"]>, Tone> = {
  fixed: "good",
  still_failing: "bad",
  fails_differently: "warn",
};

export function RecheckBadge({ replay: { recheck, verdict } }: { replay: Attempt }) {
  return recheck && <Badge tone={TONE_OF[recheck]}>{verdict}</Badge>;
}

/** Heads the original's panel, unless it has been replayed as it is, by hand, since that save. */
export function LatestRecheck({ replays }: { replays: Attempt[] }) {
  const latest = replays.find(({ edited, outcome }) => !edited && outcome !== "pending");
  return (
    <p
      role="status"
      aria-label="Since the last save"
      className="flex items-center gap-2 empty:sr-only"
    >
      {latest?.recheck && (
        <>
          <RecheckBadge replay={latest} />
          <span className="text-muted">
            Replayed after a save, at <ClockTime time={latest.time} />
          </span>
        </>
      )}
    </p>
  );
}
