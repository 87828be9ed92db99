// What an open row shows: what went wrong, "Try it again", both halves and all that lay between.

import { Link } from "wouter";
import type { Attempt, AttemptDetail } from "../api/model";
import { CopyButton } from "../controls/CopyButton";
import { Failure, Loading } from "../controls/Placeholder";
import { addressOfAttempt } from "../timeline/address";
import { Between } from "./Between";
import { Diagnosis } from "./Diagnosis";
import { HalfPanel } from "./HalfPanel";
import { useAttemptDetail } from "./queries";
import { TryAgain } from "./TryAgain";

interface Props {
  attempt: Attempt;
  /** The timeline's rows, among which replays of this attempt turn up as they happen. */
  liveRows: readonly Attempt[];
}

export function AttemptPanel({ attempt, liveRows }: Props) {
  const { data: detail, error, refetch } = useAttemptDetail(attempt);
  return (
    <section
      aria-label={`Attempt ${attempt.id}`}
      className="flex flex-col gap-3 border-b border-line bg-panel p-3 md:pr-4 md:pl-11"
    >
      <p aria-hidden="true" className="wrap-anywhere md:hidden">
        {[attempt.text, attempt.outcome_text, attempt.verdict].filter(Boolean).join(" · ")}
      </p>
      <Diagnosis attempt={attempt} />
      {detail && <Halves detail={detail} />}
      {error && <Failure title="Could not load this attempt" error={error} onRetry={refetch} />}
      {!detail && !error && <Loading what="Loading the payloads" />}
      <div className="flex gap-x-4 gap-y-2 max-md:flex-col md:items-start">
        <TryAgain attempt={attempt} known={[...(detail?.replays ?? []), ...liveRows]} />
        <Identity attempt={attempt} />
      </div>
    </section>
  );
}

function Halves({ detail: { attempt, sent, came_back, between } }: { detail: AttemptDetail }) {
  return (
    <>
      {(sent || came_back) && (
        <div className="grid grid-cols-1 gap-3 md:grid-cols-2">
          <HalfPanel title="Sent" half={sent} absence="No request was recorded." />
          <HalfPanel
            title="Came back"
            half={came_back}
            absence={attempt.outcome === "pending" ? "Nothing yet." : "Nothing came back."}
          />
        </div>
      )}
      {between.length > 0 && <Between events={between} />}
    </>
  );
}

/** The id that `staple show` and `staple replay` take, and the way back to a replay's original. */
function Identity({ attempt: { id, replay_of, edited } }: { attempt: Attempt }) {
  return (
    <p className="ml-auto flex flex-wrap items-center gap-x-4 text-xs text-muted md:py-1">
      {replay_of !== null && (
        <Link href={addressOfAttempt(replay_of)} className="link">
          {edited ? "Edited replay" : "Replay"} of {replay_of}
        </Link>
      )}
      <span className="flex items-center gap-1">
        <code>{id}</code>
        <CopyButton what="the attempt's id" text={id} />
      </span>
    </p>
  );
}
