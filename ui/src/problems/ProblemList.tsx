// A session's problems by cause: the open and regressed ones, and under a fold the closed ones.

import { useState } from "react";
import type { Problem, Session } from "../api/model";
import { Button } from "../controls/Button";
import { Disclosure } from "../controls/Disclosure";
import { Failure, Loading, Placeholder } from "../controls/Placeholder";
import { formatNumber } from "../format/quantities";
import { useIsGuest } from "../sign-in/me";
import { NoProblems } from "../timeline/EmptyTimeline";
import { ProblemCard } from "./ProblemCard";
import type { Problems } from "./queries";
import { isClosed } from "./State";

const CARDS_AT_A_TIME = 50;

export function ProblemList({ session, problems }: { session: Session; problems: Problems }) {
  const { data, error, retry, readMore } = problems;
  const canReplay = !useIsGuest() && !session.imported;
  // A problem that the user's own press closes keeps its place, so that the outcome can be read.
  const [actedOn, setActedOn] = useState<ReadonlySet<string>>(new Set());
  if (data === undefined) {
    return error ? (
      <Failure title="Could not load the problems" error={error} onRetry={retry} />
    ) : (
      <Loading what="Loading the problems" />
    );
  }
  if (data.size === 0) {
    return <NoProblems />;
  }

  const all = [...data.values()].sort((a, b) => Date.parse(b.last_at) - Date.parse(a.last_at));
  const isFolded = ({ id, state }: Problem) => isClosed(state) && !actedOn.has(id);
  const current = all.filter((problem) => !isFolded(problem));
  const closed = all.filter(isFolded);
  return (
    <div className="relative min-h-0 flex-1 overflow-y-auto">
      {current.length > 0 ? (
        <Cards
          label="Problems"
          problems={current}
          canReplay={canReplay}
          onAct={(id) => setActedOn(new Set(actedOn).add(id))}
        />
      ) : (
        <Placeholder icon="check" tone="good" title="No problem is open">
          <p>Everything that went wrong is fixed or expected.</p>
        </Placeholder>
      )}
      {closed.length > 0 && (
        <Disclosure summary={<ClosedSummary closed={closed} />}>
          <Cards label="Closed problems" problems={closed} canReplay={canReplay} />
        </Disclosure>
      )}
      {readMore && (
        <div className="p-3">
          <Button onClick={readMore}>Load more problems</Button>
        </div>
      )}
    </div>
  );
}

function ClosedSummary({ closed }: { closed: Problem[] }) {
  const tallies = (["fixed", "expected"] as const).flatMap((wanted) => {
    const count = closed.filter(({ state }) => state === wanted).length;
    return count > 0 ? `${formatNumber(count)} ${wanted}` : [];
  });
  return <span className="py-1 font-medium text-muted">Closed: {tallies.join(", ")}</span>;
}

interface CardsProps {
  label: string;
  problems: Problem[];
  canReplay: boolean;
  onAct?: (id: string) => void;
}

function Cards({ label, problems, canReplay, onAct }: CardsProps) {
  const [shown, setShown] = useState(CARDS_AT_A_TIME);
  return (
    <>
      <ul aria-label={label}>
        {problems.slice(0, shown).map((problem) => (
          <ProblemCard
            key={problem.id}
            problem={problem}
            canReplay={canReplay}
            onAct={() => onAct?.(problem.id)}
          />
        ))}
      </ul>
      {problems.length > shown && (
        <div className="p-2">
          <Button weight="quiet" icon="down" onClick={() => setShown(shown + CARDS_AT_A_TIME)}>
            Show more ({formatNumber(problems.length - shown)} left)
          </Button>
        </div>
      )}
    </>
  );
}
