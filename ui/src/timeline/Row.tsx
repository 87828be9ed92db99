// One attempt on one line, and the headings of its columns.

import { memo } from "react";
import type { Attempt, Note } from "../api/model";
import { isUnknownOrigin } from "../api/newer-values";
import { OutcomeMark, outcomeColour } from "../attempt/Outcome";
import { RecheckBadge } from "../attempt/replay/Recheck";
import { Badge } from "../controls/Badge";
import { Code } from "../controls/Code";
import { formatDuration } from "../format/quantities";
import { ClockTime } from "../format/Time";
import { outcomeSubject, splitAtSubject, unnamedAuthor } from "./sentence";
import { ROW_HEIGHT } from "./useRowScroll";

interface Props {
  attempt: Attempt;
  open: boolean;
  onOpen: (id: string | null) => void;
}

export const Row = memo(function Row({ attempt, open, onOpen }: Props) {
  // The probe provokes errors on purpose, so its rows raise no alarm.
  const failed = attempt.outcome === "failed" && attempt.origin !== "probe";
  const [before, found, after] = splitAtSubject(
    attempt.outcome_text ?? "",
    outcomeSubject(attempt),
  );
  const colours = failed ? "bg-bad-wash text-bad" : open ? "bg-hover" : "hover:bg-panel";
  return (
    <button
      type="button"
      aria-expanded={open}
      data-outcome={attempt.outcome}
      onClick={() => onOpen(open ? null : attempt.id)}
      style={{ height: ROW_HEIGHT }}
      className={`timeline-columns w-full border-b border-line/60 text-left ${colours} ${open ? "font-medium" : ""}`}
    >
      <OutcomeMark outcome={attempt.outcome} />
      <ClockTime time={attempt.time} />
      <Sentence attempt={attempt} />
      <span className="flex min-w-0 items-center gap-2">
        <span
          title={attempt.outcome_text ?? undefined}
          className={`truncate empty:hidden max-md:sr-only ${failed ? "" : "text-muted"}`}
        >
          {before}
          {found && <Code>{found}</Code>}
          {after}
        </span>
        {attempt.notes.length > 0 && <Blame notes={attempt.notes} />}
      </span>
      <span className={`truncate max-md:sr-only ${outcomeColour(attempt.outcome)}`}>
        {attempt.verdict}
      </span>
      <span className="text-right text-xs text-muted tabular-nums">
        {attempt.latency_ms !== null && formatDuration(attempt.latency_ms)}
      </span>
    </button>
  );
});

/** When the row is too narrow, the words around the subject are truncated before the subject is. */
function Sentence({ attempt }: { attempt: Attempt }) {
  const { text, subject, origin, recheck } = attempt;
  const author = unnamedAuthor(attempt);
  const [before, code, after] = splitAtSubject(text, subject);
  return (
    <span title={text} className="flex min-w-0 items-center gap-1">
      {before && <span className={`truncate ${recheck ? "max-md:sr-only" : ""}`}>{before}</span>}
      {code && (
        <span className="max-w-2/3 shrink-0 truncate">
          <Code>{code}</Code>
        </span>
      )}
      {after && <span className="truncate">{after}</span>}
      {author && (
        <span className="truncate">
          from <bdi>{author}</bdi>
        </span>
      )}
      {origin === "replay" && <KindOfReplay replay={attempt} />}
      {isUnknownOrigin(origin) && (
        <Badge title="This version of Staple does not know this origin">{origin}</Badge>
      )}
    </span>
  );
}

/**
 * A phone has no column for the verdict, so there a replay on save shows its verdict as the badge.
 */
function KindOfReplay({ replay }: { replay: Attempt }) {
  if (!replay.recheck) {
    return <Badge tone="accent">{replay.edited ? "Edited replay" : "Replay"}</Badge>;
  }
  return (
    <>
      <span className="flex max-md:sr-only">
        <Badge tone="accent">On save</Badge>
      </span>
      <span aria-hidden="true" className="flex md:hidden">
        <RecheckBadge replay={replay} />
      </span>
    </>
  );
}

function Blame({ notes }: { notes: Note[] }) {
  const blamed = new Set(notes.map(({ blame }) => blame));
  return (
    <Badge tone="warn" title={notes.map(({ message }) => message).join("\n")}>
      <span>
        <span className="max-md:sr-only">Blame: </span>
        {[...blamed].join(", ")}
      </span>
    </Badge>
  );
}

/** Hidden from screen readers, to which each row reads as a sentence. */
export function ColumnHeadings() {
  return (
    <div
      aria-hidden="true"
      className="timeline-columns h-6 shrink-0 overflow-hidden border-b border-line bg-panel text-xs text-muted [scrollbar-gutter:stable]"
    >
      <span className="col-start-2">Time</span>
      <span>What happened</span>
      <span>
        <span className="max-md:hidden">How it went</span>
      </span>
      <span className="max-md:hidden">Verdict</span>
      <span className="text-right">Took</span>
    </div>
  );
}
