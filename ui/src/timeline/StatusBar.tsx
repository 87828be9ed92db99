// The line under the list: how many rows there are or how a search is going, the keys, and
// the way to the probe's rows.

import { Link } from "wouter";
import type { Session } from "../api/model";
import { formatCount, formatNumber } from "../format/quantities";
import { useIsGuest } from "../sign-in/me";
import { addressOf } from "./address";
import { type Filter, isSearch } from "./filter";
import { isWhole } from "./stretch";
import type { TimelineState } from "./timeline";

const KEYS = [
  { keys: ["j", "k"], action: "move" },
  { keys: ["Enter"], action: "open" },
  { keys: ["r"], action: "try it again", needsServer: true },
  { keys: ["/"], action: "search" },
];

interface Props {
  session: Session;
  filter: Filter;
  /** How many rows are listed. */
  matches: number;
  state: TimelineState;
}

export function StatusBar({ session, filter, matches, state }: Props) {
  const canReplay = !useIsGuest() && !session.imported;
  const usable = KEYS.filter(({ needsServer }) => !needsServer || canReplay);
  const mayHaveProbeRows = session.report !== null || session.probing !== null || session.imported;
  return (
    // The padding at the end is where the list offers to jump to its latest row.
    <div className="flex h-7 shrink-0 items-center gap-3 border-t border-line bg-panel pr-32 pl-3 text-xs whitespace-nowrap text-muted md:gap-8 md:pl-4">
      <ul aria-label="Keys" className="flex gap-4 max-lg:hidden">
        {usable.map(({ keys, action }) => (
          <li key={action} className="flex items-center gap-1">
            {keys.map((key) => (
              <kbd
                key={key}
                className="min-w-4.5 rounded-sm border border-line bg-page px-1 text-center"
              >
                {key}
              </kbd>
            ))}
            {action}
          </li>
        ))}
      </ul>
      {isSearch(filter) ? (
        <SearchStatus matches={matches} state={state} />
      ) : (
        <Count session={session} matches={matches} state={state} />
      )}
      {(mayHaveProbeRows || filter.all) && (
        <Link
          href={addressOf({
            session: session.id,
            filter: { ...filter, all: !filter.all || undefined },
          })}
          title="The requests that Staple's probe sent to make the Handshake report"
          className="link"
        >
          {filter.all ? "Hide" : "Show"} Staple's own check
        </Link>
      )}
    </div>
  );
}

/**
 * The session's count includes background rows, so it is used only while some rows are not loaded.
 */
function Count({ session, matches, state: { stretch } }: Omit<Props, "filter">) {
  const hasAll = stretch !== null && isWhole(stretch);
  return (
    <p className="truncate tabular-nums">
      {formatCount(hasAll ? matches : session.attempts, "attempt")}
      <span className="max-md:hidden">{hasAll ? " listed" : " recorded, besides the probe's"}</span>
    </p>
  );
}

function SearchStatus({ matches, state }: Pick<Props, "matches" | "state">) {
  const { stretch, progress } = state;
  const finished = stretch !== null && isWhole(stretch);
  const running = state.paging || (stretch === null && state.connectionError === null);
  const found = formatCount(matches, "match", "matches");
  return (
    <div className="flex min-w-0 items-center gap-2 tabular-nums">
      {running && (
        <>
          <progress aria-label="Searched so far" value={progress} className="meter w-24" />
          <span aria-hidden="true">{Math.floor(progress * 100)}%</span>
        </>
      )}
      <p role="status" aria-label="Search" aria-busy={running} className="truncate text-ink">
        {finished && found}
        {!finished && (running || matches === 0) && `${found} so far`}
        {!finished &&
          !running &&
          matches > 0 &&
          `${formatNumber(matches)}+ matches. Scroll for more.`}
      </p>
    </div>
  );
}
