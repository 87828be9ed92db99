// The All and Problems filters, with the tally of problems.

import type { ReactNode } from "react";
import { Link } from "wouter";
import { Badge } from "../controls/Badge";
import { formatNumber } from "../format/quantities";
import { addressOf, type View } from "./address";

export function FilterBar({ view, problems }: { view: View; problems: number }) {
  return (
    <nav aria-label="Filter" className="flex h-10 shrink-0 gap-1 border-b border-line px-1 md:px-2">
      {/* The open row is kept on the way to All, where it is seen among its neighbours. */}
      <FilterLink to={{ ...view, filter: "all" }} current={view.filter === "all"}>
        All
      </FilterLink>
      <FilterLink
        to={{ ...view, filter: "problems", open: null }}
        current={view.filter === "problems"}
      >
        Problems <Badge tone={problems > 0 ? "bad" : "neutral"}>{formatNumber(problems)}</Badge>
      </FilterLink>
    </nav>
  );
}

function FilterLink({
  to,
  current,
  children,
}: {
  to: View;
  current: boolean;
  children: ReactNode;
}) {
  return (
    <Link
      href={addressOf(to)}
      aria-current={current ? "page" : undefined}
      className={`-mb-px flex items-center gap-1.5 border-y-2 border-transparent px-2.5 font-medium ${current ? "border-b-accent" : "text-muted hover:text-ink"}`}
    >
      {children}
    </Link>
  );
}
