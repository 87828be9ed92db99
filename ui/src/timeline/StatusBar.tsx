// The line under the list: the keys, how a search is going, how many rows the session has, and the
// way to the rows that are hidden.

import { Link } from "wouter";
import type { Session } from "../api/model";
import { formatCount, formatNumber } from "../format/quantities";
import { useIsGuest } from "../sign-in/me";
import { addressOf, type View } from "./address";
import { isSearch } from "./filter";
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
  view: View;
  /** How many rows are listed. */
  matches: number;
  state: TimelineState;
}

export function StatusBar({ session, view: { filter, byCause }, matches, state }: Props) {
  const mayHaveProbeRows = session.report !== null || session.probing !== null || session.imported;
  const toggling = (part: "all" | "background") =>
    addressOf({ session: session.id, filter: { ...filter, [part]: !filter[part] || undefined } });
  return (
    // The margin at the end is where the list offers to jump to its latest row.
    <div className="flex min-h-7 shrink-0 flex-wrap items-center gap-x-3 border-t border-line bg-panel pl-3 text-xs/6 whitespace-nowrap text-muted *:last:mr-32 md:gap-x-6 md:pl-4">
      {!byCause && <Keys session={session} />}
      {isSearch(filter) && <SearchStatus matches={matches} state={state} />}
      <p className="tabular-nums">
        {formatCount(state.counts?.rows ?? session.attempts, "attempt")}
        <span className="max-md:hidden">
          {filter.all ? " besides the probe's" : " in this session"}
        </span>
      </p>
      {!filter.problems && (
        <p title="Staple's own handshakes and lists, and what the server prints as it starts">
          Background rows are {filter.background ? "shown" : "hidden"}.{" "}
          <Link href={toggling("background")} className="link">
            {filter.background ? "Hide" : "Show"}
            <span className="sr-only"> background rows</span>
          </Link>
        </p>
      )}
      {!byCause && (mayHaveProbeRows || filter.all) && (
        <Link
          href={toggling("all")}
          title="The requests that Staple's probe sent to make the Handshake report"
          className="link"
        >
          {filter.all ? "Hide" : "Show"} Staple's own check
        </Link>
      )}
    </div>
  );
}

function Keys({ session }: { session: Session }) {
  const canReplay = !useIsGuest() && !session.imported;
  const usable = KEYS.filter(({ needsServer }) => !needsServer || canReplay);
  return (
    <ul aria-label="Keys" className="flex gap-4 text-xs max-lg:hidden">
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
