// The line under the list: how many rows there are or how a search is going, and the keys.

import type { Session } from "../api/model";
import { formatCount, formatNumber } from "../format/quantities";
import { type Filter, isSearch } from "./filter";
import { isWhole } from "./stretch";
import type { TimelineState } from "./timeline";

const KEYS = [
  { keys: ["j", "k"], action: "move" },
  { keys: ["Enter"], action: "open" },
  { keys: ["r"], action: "try it again" },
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
  return (
    <div className="flex h-7 shrink-0 items-center gap-8 border-t border-line bg-panel px-3 text-xs whitespace-nowrap text-muted md:px-4">
      <ul aria-label="Keys" className="flex gap-4 max-lg:hidden">
        {KEYS.map(({ keys, action }) => (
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
        <p className="tabular-nums">{formatCount(session.attempts, "attempt")} in this session</p>
      )}
    </div>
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
