// A session's activity: the filters, and under them the rows, the problems, or why there are none.

import { useMemo } from "react";
import { Link } from "wouter";
import type { Attempt, Session } from "../api/model";
import { Banner, ConnectionBanner } from "../controls/Banner";
import { Code } from "../controls/Code";
import { Failure, Loading } from "../controls/Placeholder";
import { ProblemList } from "../problems/ProblemList";
import { ProblemsBar } from "../problems/ProblemsBar";
import { type ProblemsById, useProblems } from "../problems/queries";
import { useRereadSession } from "../sessions/queries";
import type { TabProps } from "../sessions/SessionPage";
import { useChoices } from "../sessions/summaries";
import { addressOf, useView, type View } from "./address";
import { NoAttempts, NoMatches, NoProblems } from "./EmptyTimeline";
import { FilterBar } from "./FilterBar";
import { isListed, isSearch } from "./filter";
import { RowList } from "./RowList";
import { StatusBar } from "./StatusBar";
import { isWhole } from "./stretch";
import type { Timeline, TimelineState } from "./timeline";
import { useTimeline } from "./useTimeline";

export function Activity({ session }: TabProps) {
  const view = useView(session.id);
  const [timeline, state] = useTimeline(view);
  const { stretch, connectionError, pagingError, missing, counts } = state;
  const problems = useProblems(session.id, counts?.problems_revision ?? 0);
  // The top bar should hear of a crash as soon as the feed does.
  useRereadSession(session.id, counts !== null && counts.server_down !== session.server_down);
  // The rows come first: listing the choices reads the whole session.
  const { data: choices } = useChoices(session, stretch !== null);
  const rows = useMemo(
    () => stretch?.rows.filter((row) => isListed(row, view.filter) || row.id === view.open) ?? [],
    [stretch, view.filter, view.open],
  );

  return (
    <div className="relative flex min-h-0 flex-1 flex-col">
      <FilterBar view={view} problems={(counts ?? session).open_problems} choices={choices} />
      {view.filter.problems && (
        <ProblemsBar
          view={view}
          failedRows={(counts ?? session).problems}
          problem={problems.data?.get(view.filter.problem ?? "")}
        />
      )}
      {stretch && connectionError && <ConnectionBanner error={connectionError} />}
      {pagingError && !connectionError && (
        <Banner>
          Could not load more rows. {pagingError.message}{" "}
          <button type="button" className="link" onClick={() => timeline.connect()}>
            Retry
          </button>
        </Banner>
      )}
      {missing !== null && <MissingRow view={view} id={missing} />}
      {view.byCause ? (
        <ProblemList session={session} problems={problems} />
      ) : (
        <Rows
          key={addressOf({ ...view, open: null })}
          session={session}
          view={view}
          rows={rows}
          timeline={timeline}
          state={state}
          problems={problems.data}
        />
      )}
      <StatusBar session={session} view={view} matches={rows.length} state={state} />
    </div>
  );
}

interface RowsProps {
  session: Session;
  view: View;
  rows: readonly Attempt[];
  timeline: Timeline;
  state: TimelineState;
  problems: ProblemsById | undefined;
}

function Rows({ session, view, rows, timeline, state, problems }: RowsProps) {
  const { stretch, connectionError } = state;
  const searching = isSearch(view.filter);
  if (stretch === null && connectionError) {
    return (
      <Failure
        title="Could not load the rows"
        error={connectionError}
        onRetry={() => timeline.connect()}
      />
    );
  }
  if (stretch === null || (searching && state.paging && rows.length === 0)) {
    return <Loading what={searching ? "Searching, newest first" : "Loading the rows"} />;
  }
  if (rows.length > 0 || !isWhole(stretch)) {
    return (
      <RowList
        rows={rows}
        stretch={stretch}
        view={view}
        timeline={timeline}
        state={state}
        problems={problems}
        imported={session.imported}
      />
    );
  }
  if (searching) {
    return <NoMatches view={view} />;
  }
  return view.filter.problems ? <NoProblems /> : <NoAttempts session={session} />;
}

function MissingRow({ view: { session, filter }, id }: { view: View; id: string }) {
  const among = isSearch(filter) ? "matches" : filter.problems ? "failed rows" : "agents' rows";
  const isNarrowed = isSearch(filter) || filter.problems;
  if (filter.all && !isNarrowed) {
    return (
      <Banner>
        This session has no attempt <Code>{id}</Code>.
      </Banner>
    );
  }
  const wider = isNarrowed ? { all: filter.all } : { all: true };
  return (
    <Banner>
      <Code>{id}</Code> is not among the {among}.{" "}
      <Link href={addressOf({ session, filter: wider, open: id })} className="link">
        Look for it {isNarrowed ? "in the whole session" : "among the probe's rows"}
      </Link>
    </Banner>
  );
}
