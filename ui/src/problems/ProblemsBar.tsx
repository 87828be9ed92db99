// The strip under Problems that switches between the causes and the failed rows, and names the
// problem whose rows are listed.

import type { Problem } from "../api/model";
import { NavLink } from "../controls/NavLink";
import { formatNumber } from "../format/quantities";
import { addressOf, addressOfCauses, type View } from "../timeline/address";
import { Subject } from "./Facts";
import { StateBadge } from "./State";

interface Props {
  view: View;
  failedRows: number;
  /** The problem that the filter names, once it is known. */
  problem: Problem | undefined;
}

export function ProblemsBar({ view: { session, filter, byCause }, failedRows, problem }: Props) {
  return (
    <div className="flex shrink-0 flex-wrap items-center gap-x-3 border-b border-line px-2 py-1 text-xs md:pr-4">
      <nav aria-label="View of the problems" className="flex gap-0.5">
        <NavLink shape="pill" href={addressOfCauses(session)} current={byCause === true}>
          By cause
        </NavLink>
        <NavLink
          shape="pill"
          href={addressOf({ session, filter: { ...filter, problem: undefined } })}
          current={!byCause && filter.problem === undefined}
        >
          Failed rows <span className="font-normal tabular-nums">{formatNumber(failedRows)}</span>
        </NavLink>
      </nav>
      {problem && (
        <p className="flex h-7 min-w-0 flex-1 basis-72 items-center gap-2 max-md:px-1">
          <span className="shrink-0 text-muted">Rows of</span>
          <span className="flex max-w-1/3 shrink-0">
            <Subject problem={problem} />
          </span>
          <code title={problem.error} className="truncate">
            {problem.error}
          </code>
          <StateBadge state={problem.state} />
        </p>
      )}
    </div>
  );
}
