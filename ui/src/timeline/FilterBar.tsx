// All and Problems with its tally, the search box, and the filters that narrow the rows further.

import { useRef, useState } from "react";
import { navigate } from "wouter/use-browser-location";
import type { Choices } from "../api/model";
import { Badge } from "../controls/Badge";
import { Button } from "../controls/Button";
import { Icon } from "../controls/Icon";
import { NavLink } from "../controls/NavLink";
import { numberProblem } from "../controls/number";
import { Select } from "../controls/Select";
import { SettlingInput } from "../controls/SettlingInput";
import { useShortcuts } from "../controls/useShortcuts";
import { formatNumber } from "../format/quantities";
import { addressOf, addressOfCauses, type View } from "./address";
import {
  type Filter,
  isSearch,
  OUTCOME_NAMES,
  parseMilliseconds,
  parseOutcome,
  withoutSearch,
} from "./filter";

const NAMED_PARTS = [
  { part: "client", label: "Client", among: "clients" },
  { part: "tool", label: "Tool", among: "tools" },
  { part: "method", label: "Method", among: "methods" },
] as const;

interface Props {
  view: View;
  /** How many problems are open or regressed. */
  problems: number;
  choices: Choices | undefined;
}

export function FilterBar({ view, problems, choices }: Props) {
  const { session, filter } = view;
  const searchBox = useRef<HTMLInputElement>(null);
  useShortcuts({ "/": () => searchBox.current?.select() });
  // Only a narrow screen folds the filters away.
  const [unfolded, setUnfolded] = useState(() =>
    isSearch({ ...filter, text: undefined, problem: undefined }),
  );

  const narrowed = (changes: Filter) => addressOf({ session, filter: { ...filter, ...changes } });
  const choose = (changes: Filter) => navigate(narrowed(changes));
  const type = (changes: Filter) => navigate(narrowed(changes), { replace: true });
  // The open row is kept on the way to a wider view, where it is seen among its neighbours.
  const widened = (wider: Filter) => addressOf({ ...view, filter: wider });
  // A search is carried over to the failed rows, since the causes cannot be searched.
  const hasSearch = isSearch({ ...filter, problem: undefined });
  const toProblems = hasSearch ? narrowed({ problems: true }) : addressOfCauses(session);

  return (
    <div className="flex shrink-0 flex-wrap items-center gap-x-2 gap-y-1.5 border-b border-line px-2 py-1.5 md:pr-4">
      <nav aria-label="Filter" className="flex gap-0.5">
        <NavLink
          shape="pill"
          href={widened({ ...filter, problems: false, problem: undefined })}
          current={!filter.problems}
        >
          All
        </NavLink>
        <NavLink shape="pill" href={toProblems} current={!!filter.problems}>
          Problems <Badge tone={problems > 0 ? "bad" : "neutral"}>{formatNumber(problems)}</Badge>
        </NavLink>
      </nav>
      <search className="relative flex min-w-0 flex-1 basis-24 items-center lg:max-w-sm">
        <Icon name="search" className="pointer-events-none absolute left-2 size-3.5 text-muted" />
        <SettlingInput
          ref={searchBox}
          type="search"
          aria-label="Search payloads"
          aria-keyshortcuts="/"
          placeholder="Search payloads"
          value={filter.text ?? ""}
          onSettle={(text) => type({ text: text || undefined })}
          className="field w-full pl-7!"
        />
      </search>
      <span className="flex lg:hidden">
        <Button
          weight="quiet"
          icon="filter"
          aria-label="More filters"
          aria-expanded={unfolded}
          onClick={() => setUnfolded(!unfolded)}
        />
      </span>
      <div
        className={`grid items-center gap-1.5 max-lg:w-full max-lg:grid-cols-2 lg:grid-cols-[repeat(4,minmax(0,8rem))_auto_3.5rem] ${unfolded ? "" : "max-lg:hidden"}`}
      >
        {NAMED_PARTS.map(({ part, label, among }) => (
          <Select
            key={part}
            label={label}
            none={`Any ${part}`}
            options={choices?.[among].map((name) => [name, name] as const) ?? []}
            value={filter[part]}
            onChange={(name) => choose({ [part]: name })}
          />
        ))}
        <Select
          label="Outcome"
          none="Any outcome"
          options={Object.entries(OUTCOME_NAMES)}
          value={filter.outcome}
          onChange={(outcome) => choose({ outcome: parseOutcome(outcome ?? "") })}
        />
        <div className="relative flex items-center gap-1.5 whitespace-nowrap text-muted lg:pl-1.5">
          <label htmlFor="slower-than">Slower than</label>
          <SettlingInput
            id="slower-than"
            inputMode="decimal"
            check={(text) => numberProblem(text, { min: 0 })}
            aria-label="Slower than, in milliseconds"
            placeholder="ms"
            value={filter.slower_than_ms?.toString() ?? ""}
            onSettle={(text) => type({ slower_than_ms: parseMilliseconds(text) })}
            className="field w-18 text-ink tabular-nums"
          />
        </div>
        {isSearch(filter) && (
          <Button
            weight="quiet"
            icon="cross"
            onClick={() => navigate(widened(withoutSearch(filter)))}
          >
            Clear
          </Button>
        )}
      </div>
    </div>
  );
}
