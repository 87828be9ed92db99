// The tools, each with its tick and the button that excludes it. Only those in sight are drawn, and
// the arrow keys move among them.

import { defaultRangeExtractor, useVirtualizer } from "@tanstack/react-virtual";
import { type KeyboardEvent, useMemo, useRef, useState } from "react";
import { flushSync } from "react-dom";
import { Badge } from "../../controls/Badge";
import { Button } from "../../controls/Button";
import { formatNumber } from "../../format/quantities";
import { type Choice, matching, ticking } from "./choices";

const ROW_HEIGHT = 32;

interface Props {
  choices: Choice[];
  filter: string[] | null;
  excluded: string[];
  onChange: (filter: string[]) => void;
  onExclude: (excluded: string[]) => void;
}

export function Whitelist({ choices, filter, excluded, onChange, onExclude }: Props) {
  const [search, setSearch] = useState("");
  const shown = useMemo(() => matching(choices, search), [choices, search]);
  const denied = new Set(excluded);
  const whitelisted = filter ?? choices.map(({ name }) => name);
  const allowed = new Set(whitelisted.filter((name) => !denied.has(name)));
  const toggleExcluded = (name: string) =>
    onExclude(denied.has(name) ? excluded.filter((each) => each !== name) : [...excluded, name]);
  const tick = (some: Choice[], ticked: boolean) =>
    onChange(ticking(choices, filter, some, ticked));
  const which = search.trim() === "" ? "" : " of these";

  return (
    <div className="overflow-hidden rounded-lg border border-line">
      <div className="flex flex-wrap items-center gap-x-2 gap-y-1 border-b border-line bg-panel p-2">
        <input
          type="search"
          aria-label="Find a tool"
          placeholder="Find a tool"
          value={search}
          onChange={(event) => setSearch(event.target.value)}
          // Enter would save the whole form.
          onKeyDown={(event) => event.key === "Enter" && event.preventDefault()}
          className="field flex-1 basis-full sm:basis-0"
        />
        <span role="status" className="mr-auto px-1 text-xs text-muted tabular-nums">
          {filter === null && excluded.length === 0
            ? "All allowed"
            : `${formatNumber(allowed.size)} of ${formatNumber(choices.length)} allowed`}
        </span>
        <Button weight="quiet" onClick={() => tick(shown, true)}>
          Select all{which}
        </Button>
        <Button weight="quiet" onClick={() => tick(shown, false)}>
          Select none{which}
        </Button>
      </div>
      {shown.length > 0 ? (
        <Ticks
          key={search}
          shown={shown}
          allowed={allowed}
          denied={denied}
          onTick={tick}
          onToggleExcluded={toggleExcluded}
        />
      ) : (
        <p className="px-3 py-1.5 text-muted">No tool matches.</p>
      )}
    </div>
  );
}

interface TicksProps {
  shown: Choice[];
  allowed: Set<string>;
  denied: Set<string>;
  onToggleExcluded: (name: string) => void;
  onTick: (some: Choice[], ticked: boolean) => void;
}

function Ticks({ shown, allowed, denied, onTick, onToggleExcluded }: TicksProps) {
  const scroller = useRef<HTMLDivElement>(null);
  const [focused, setFocused] = useState(0);
  /** The one row that has tab stops, which stays drawn wherever the list is scrolled to. */
  const stop = Math.min(focused, shown.length - 1);
  const virtualizer = useVirtualizer({
    count: shown.length,
    getScrollElement: () => scroller.current,
    estimateSize: () => ROW_HEIGHT,
    overscan: 10,
    rangeExtractor: (range) =>
      [...new Set([...defaultRangeExtractor(range), stop])].sort((a, b) => a - b),
  });

  function onKeyDown(event: KeyboardEvent) {
    const last = shown.length - 1;
    const next = { ArrowDown: stop + 1, ArrowUp: stop - 1, Home: 0, End: last }[event.key];
    if (next !== undefined) {
      event.preventDefault();
      flushSync(() => setFocused(Math.max(0, Math.min(next, last))));
      scroller.current?.querySelector<HTMLElement>("[tabindex='0']")?.focus();
    }
  }

  return (
    <div ref={scroller} className="max-h-84 overflow-y-auto">
      <ul
        aria-label="Whitelist"
        className="relative"
        style={{ height: virtualizer.getTotalSize() }}
      >
        {virtualizer.getVirtualItems().map(({ index, start }) => {
          const choice = shown[index];
          return (
            choice && (
              <li
                key={choice.name}
                aria-posinset={index + 1}
                aria-setsize={shown.length}
                className="absolute inset-x-0 flex items-center pr-2 hover:bg-hover"
                style={{ top: start, height: ROW_HEIGHT }}
              >
                <label className="flex h-full min-w-0 flex-1 cursor-pointer items-center gap-2 px-3">
                  <input
                    type="checkbox"
                    aria-label={choice.name}
                    tabIndex={index === stop ? 0 : -1}
                    checked={allowed.has(choice.name)}
                    // Not `disabled`, which the arrow keys could not pass.
                    aria-disabled={denied.has(choice.name)}
                    onChange={(event) =>
                      denied.has(choice.name) || onTick([choice], event.target.checked)
                    }
                    onFocus={() => setFocused(index)}
                    onKeyDown={onKeyDown}
                    className="shrink-0 scroll-my-2! accent-accent outline-offset-2 aria-disabled:opacity-40"
                  />
                  <code className="truncate text-xs">{choice.name}</code>
                  {denied.has(choice.name) && (
                    <span className="flex max-sm:hidden">
                      <Badge tone="bad">Excluded</Badge>
                    </span>
                  )}
                  {choice.unlisted && <Badge tone="warn">Not in the fetched list</Badge>}
                  <span className="min-w-0 flex-1 truncate text-xs text-muted">
                    {choice.description}
                  </span>
                </label>
                <Button
                  weight="quiet"
                  aria-label={`${denied.has(choice.name) ? "Stop excluding" : "Exclude"} ${choice.name}`}
                  tabIndex={index === stop ? 0 : -1}
                  onFocus={() => setFocused(index)}
                  onKeyDown={onKeyDown}
                  onClick={() => onToggleExcluded(choice.name)}
                >
                  {denied.has(choice.name) ? "Stop excluding" : "Exclude"}
                </Button>
              </li>
            )
          );
        })}
      </ul>
    </div>
  );
}
