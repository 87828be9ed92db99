// A session's activity: the filters, and under them the rows or the reason why there are none.

import { useMemo } from "react";
import { Link } from "wouter";
import type { Session } from "../api/model";
import { Banner, ConnectionBanner } from "../controls/Banner";
import { Code } from "../controls/Code";
import { Failure, Loading } from "../controls/Placeholder";
import { addressOf, type View } from "./address";
import { NoAttempts, NoProblems } from "./EmptyTimeline";
import { FilterBar } from "./FilterBar";
import { isListed } from "./filter";
import { RowList } from "./RowList";
import { hasNewer, hasOlder } from "./stretch";
import type { Timeline, TimelineState } from "./timeline";

interface Props {
  session: Session;
  view: View;
  timeline: Timeline;
  state: TimelineState;
}

export function Activity(props: Props) {
  const { session, view, state } = props;
  return (
    <div className="relative flex min-h-0 flex-1 flex-col">
      <FilterBar view={view} problems={state.problems ?? session.problems} />
      {state.stretch && state.connectionError && <ConnectionBanner error={state.connectionError} />}
      {state.missing !== null && <MissingRow view={view} id={state.missing} />}
      <Rows key={view.filter} {...props} />
    </div>
  );
}

function Rows({ session, view, timeline, state }: Props) {
  const { stretch, connectionError } = state;
  const rows = useMemo(
    // An open row stays while it is being read, even if it has stopped being a problem.
    () => stretch?.rows.filter((row) => isListed(row, view.filter) || row.id === view.open) ?? [],
    [stretch, view],
  );

  if (stretch === null) {
    return connectionError ? (
      <Failure
        title="Could not load the rows"
        error={connectionError}
        onRetry={() => timeline.connect()}
      />
    ) : (
      <Loading what="Loading the rows" />
    );
  }
  if (rows.length === 0 && !hasOlder(stretch) && !hasNewer(stretch)) {
    return view.filter === "problems" ? <NoProblems /> : <NoAttempts session={session} />;
  }
  return <RowList rows={rows} stretch={stretch} view={view} timeline={timeline} state={state} />;
}

function MissingRow({ view, id }: { view: View; id: string }) {
  return view.filter === "all" ? (
    <Banner>
      This session has no attempt <Code>{id}</Code>.
    </Banner>
  ) : (
    <Banner>
      <Code>{id}</Code> is not among the problems.{" "}
      <Link href={addressOf({ ...view, filter: "all" })} className="link">
        Look for it in All
      </Link>
    </Banner>
  );
}
