// The parts that describe a problem wherever it is shown: what failed, where, and how often.

import { Link } from "wouter";
import type { Frame, Problem } from "../api/model";
import { Code } from "../controls/Code";
import { formatCount } from "../format/quantities";
import { RecentTime } from "../format/Time";
import { addressOfAttempt } from "../timeline/address";

export function Subject({ problem }: { problem: Problem }) {
  const name = problem.tool ?? problem.item ?? problem.method;
  return (
    <span title={name ?? undefined} className="min-w-0 truncate font-semibold">
      {name === null ? "The server" : <Code>{name}</Code>}
    </span>
  );
}

export function FramePlace({ frame: { file, line, function: name } }: { frame: Frame }) {
  return (
    <code title={`${file}:${line}`} className="min-w-0 truncate text-xs text-muted">
      <bdi>{file.split(/[\\/]/).at(-1)}</bdi>:{line}
      {name && (
        <>
          {" in "}
          <bdi>{name}</bdi>
        </>
      )}
    </code>
  );
}

export function Occurrences({ problem }: { problem: Problem }) {
  const { count, first_at, last_at, clients } = problem;
  return (
    <span className="line-clamp-2 min-w-0 tabular-nums wrap-anywhere">
      {count === 1 ? (
        "Once, at "
      ) : (
        <>
          {formatCount(count, "time")}, first at <RecentTime time={first_at} />, last at{" "}
        </>
      )}
      <RecentTime time={last_at} />
      {clients.length > 0 && (
        <>
          {" · "}
          <bdi>{clients.join(", ")}</bdi>
        </>
      )}
    </span>
  );
}

export function FixLink({ problem: { state, fixed_by } }: { problem: Problem }) {
  return (
    state === "fixed" &&
    fixed_by !== null && (
      <Link href={addressOfAttempt(fixed_by)} className="link">
        See the row that fixed it
      </Link>
    )
  );
}
