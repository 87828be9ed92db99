// In an open row: how the row's problem stands.

import { Link } from "wouter";
import type { Problem } from "../api/model";
import { addressOfProblem } from "../timeline/address";
import { ExpectedButton } from "./ExpectedButton";
import { FixLink, FramePlace, Occurrences } from "./Facts";
import { StateBadge } from "./State";

export function ProblemLine({ problem, row }: { problem: Problem; row: string }) {
  return (
    <section
      aria-label="Its problem"
      className="flex min-h-6 flex-wrap items-center gap-x-3 gap-y-1 text-xs text-muted"
    >
      <StateBadge state={problem.state} />
      <FixLink problem={problem} />
      {problem.frame && <FramePlace frame={problem.frame} />}
      <Occurrences problem={problem} />
      {problem.count > 1 && (
        <Link href={addressOfProblem(problem, row)} className="link">
          See its rows
        </Link>
      )}
      <ExpectedButton problem={problem} />
    </section>
  );
}
