// The tools with a tick each. Only those in sight are drawn, and the arrow keys move among them.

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
  onChange: (filter: string[]) => void;
}

export function Whitelist({ choices, filter, onChange }: Props) {
  const [search, setSearch] = useState("");
  const shown = useMemo(() => matching(choices, search), [choices, search]);
  const allowed = useMemo(() => filter && new Set(filter), [filter]);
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
          {filter === null
            ? "All allowed"
            : `${formatNumber(filter.length)} of ${formatNumber(choices.length)} allowed`}
        </span>
        <Button weight="quiet" onClick={() => tick(shown, true)}>
          Select all{which}
        </Button>
        <Button weight="quiet" onClick={() => tick(shown, false)}>
          Select none{which}
        </Button>
      </div>
      {shown.length > 0 ? (
        <Ticks key={search} shown={shown} allowed={allowed} onTick={tick} />
      ) : (
        <p className="px-3 py-1.5 text-muted">No tool matches.</p>
      )}
    </div>
  );
}

interface TicksProps {
  shown: Choice[];
  allowed: Set<string> | null;
  onTick: (some: Choice[], ticked: boolean) => void;
}

function Ticks({ shown, allowed, onTick }: TicksProps) {
  const scroller = useRef<HTMLDivElement>(null);
  const [focused, setFocused] = useState(0);
  /** The list's one tab stop, which stays drawn wherever the list is scrolled to. */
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
                className="absolute inset-x-0"
                style={{ top: start, height: ROW_HEIGHT }}
              >
                <label className="flex h-full cursor-pointer items-center gap-2 px-3 hover:bg-hover">
                  <input
                    type="checkbox"
                    aria-label={choice.name}
                    tabIndex={index === stop ? 0 : -1}
                    checked={allowed?.has(choice.name) ?? true}
                    onChange={(event) => onTick([choice], event.target.checked)}
                    onFocus={() => setFocused(index)}
                    onKeyDown={onKeyDown}
                    className="shrink-0 scroll-my-2! accent-accent outline-offset-2"
                  />
                  <code className="truncate text-xs">{choice.name}</code>
                  {choice.unlisted && <Badge tone="warn">Not in the fetched list</Badge>}
                  <span className="min-w-0 flex-1 truncate text-xs text-muted">
                    {choice.description}
                  </span>
                </label>
              </li>
            )
          );
        })}
      </ul>
    </div>
  );
}
