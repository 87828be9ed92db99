// What a replay on save found: fixed, still failing, or now failing differently.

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

/**
 * Heads the original's panel. The line stays in sight while the panel scrolls, since a save can come
 * wherever the reader happens to be.
 *
 * `latest` is the detail's `last_try`: the newest replay, on save or by hand, that made the same
 * call as the same caller and ended ok or failed. Only a replay on save has a `recheck`, so a later
 * replay by hand hides the line.
 */
export function LatestRecheck({ latest, onShow }: { latest: Attempt | null; onShow: () => void }) {
  return (
    <p
      role="status"
      aria-label="Since the last save"
      className="sticky top-0 z-10 -my-1.5 flex flex-wrap items-center gap-x-2 bg-panel py-1.5 empty:sr-only"
    >
      {latest?.recheck && (
        <>
          <RecheckBadge replay={latest} />
          <span className="text-muted">
            <span className="max-md:sr-only">Replayed on save at </span>
            <ClockTime time={latest.time} />
          </span>
          <button type="button" className="link text-xs" onClick={onShow}>
            See the difference
          </button>
        </>
      )}
    </p>
  );
}
