// The "Try it again" button, and the outcome of every replay so far.

import { useEffect, useRef, useState } from "react";
import { Link } from "wouter";
import type { Attempt } from "../api/model";
import { Badge, TONES } from "../controls/Badge";
import { Button } from "../controls/Button";
import { formatDuration } from "../format/quantities";
import { ClockTime } from "../format/Time";
import { addressOfAttempt } from "../timeline/address";
import { OutcomeMark, outcomeTone } from "./Outcome";
import { useReplay } from "./queries";
import { replaysOf } from "./replays";

interface Props {
  attempt: Attempt;
  /** Attempts among which this one's replays are found. */
  known: readonly Attempt[];
}

export function TryAgain({ attempt, known }: Props) {
  // A replay may land in another session, where this page's feed would never hear of it.
  const [ended, setEnded] = useState<Attempt[]>([]);
  const replay = useReplay(attempt.id, (result) => setEnded((earlier) => [...earlier, result]));
  const replays = replaysOf(attempt.id, [...known, ...ended]);

  // The outcome may not fit below the button. A user who has scrolled away is left in peace.
  const box = useRef<HTMLDivElement>(null);
  const settled = replay.isSuccess || replay.isError;
  useEffect(() => {
    const top = box.current?.getBoundingClientRect().top ?? 0;
    if (settled && top > 0 && top < innerHeight) {
      box.current?.scrollIntoView({ block: "nearest" });
    }
  }, [settled]);

  if (!attempt.replayable && replays.length === 0) {
    return null;
  }
  return (
    <div
      ref={box}
      className="flex min-w-0 flex-1 scroll-mb-3 gap-x-3 gap-y-2 max-md:flex-col md:items-start"
    >
      {attempt.replayable && (
        <Button
          weight="primary"
          icon={replay.isPending ? "spinner" : "replay"}
          // Not `disabled`, which would drop the keyboard's focus.
          aria-disabled={replay.isPending}
          onClick={() => replay.isPending || replay.mutate()}
        >
          Try it again
        </Button>
      )}
      <div aria-live="polite" className="flex min-w-0 flex-1 flex-col gap-1">
        {replay.error && (
          <p className={`rounded-md px-3 py-1.5 wrap-anywhere ${TONES.bad}`}>
            Could not try it again. {replay.error.message}
          </p>
        )}
        {replays.length > 0 ? (
          <ol aria-label="Replays" className="flex max-h-44 flex-col gap-1 overflow-auto">
            {replays.map((each) => (
              <ReplayOutcome key={each.id} replay={each} />
            ))}
          </ol>
        ) : (
          !replay.error && (
            <p className="text-muted md:py-1.5">Sends this exact request to your server again.</p>
          )
        )}
      </div>
    </div>
  );
}

function ReplayOutcome({ replay }: { replay: Attempt }) {
  return (
    <li
      data-outcome={replay.outcome}
      className={`rounded-md px-3 py-1.5 ${TONES[outcomeTone(replay.outcome)]}`}
    >
      <div className="flex flex-wrap items-center gap-x-2">
        <OutcomeMark outcome={replay.outcome} />
        <span className="font-medium wrap-anywhere">
          {replay.outcome_text ?? replay.verdict ?? replay.text}
        </span>
        {replay.edited && <Badge tone="accent">Edited arguments</Badge>}
        {replay.latency_ms !== null && (
          <span className="text-xs tabular-nums">{formatDuration(replay.latency_ms)}</span>
        )}
        <span className="ml-auto flex items-center gap-3">
          <ClockTime time={replay.time} />
          <Link href={addressOfAttempt(replay.id)} className="link text-xs">
            See the replay
          </Link>
        </span>
      </div>
      {replay.error !== null && (
        <p className="line-clamp-2 pl-6 font-mono text-xs/5 wrap-anywhere">{replay.error}</p>
      )}
      {replay.notes.map((note) => (
        <p
          key={`${note.code} ${note.message}`}
          className="pl-6 text-xs/5 whitespace-pre-wrap text-ink wrap-anywhere"
        >
          {note.message} {note.fix}
        </p>
      ))}
    </li>
  );
}
