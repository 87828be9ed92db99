// Draws the entries that are in view. The list holds the focus, and the arrow keys select.

import { defaultRangeExtractor, useVirtualizer } from "@tanstack/react-virtual";
import { type KeyboardEvent, type ReactNode, useEffect, useId, useRef } from "react";
import { clip } from "../../payload/pieces";
import { keyOf, type Selection } from "../address";
import type { Entry } from "../listings";

const ROW_HEIGHT = 48;
const PAGE_ROWS = 10;
/** More than a row has room for. */
const MAX_TEXT_LENGTH = 200;

interface Props {
  label: string;
  entries: Entry[];
  selection: Selection | undefined;
  /** `inPassing` is true for arrow keys, so that each key press does not add to the history. */
  onSelect: (entry: Entry, inPassing: boolean) => void;
  isDimmed: (entry: Entry) => boolean;
  /** Draws a badge after an entry's name. */
  mark: (entry: Entry) => ReactNode;
}

export function EntryList({ label, entries, selection, onSelect, isDimmed, mark }: Props) {
  const id = useId();
  const scroller = useRef<HTMLDivElement>(null);
  const selected = entries.findIndex(
    ({ kind, name }) => kind === selection?.kind && name === selection.name,
  );
  const virtualizer = useVirtualizer({
    count: entries.length,
    getScrollElement: () => scroller.current,
    estimateSize: () => ROW_HEIGHT,
    overscan: 8,
    useFlushSync: false,
    // The selected row stays drawn, since the list refers to it.
    rangeExtractor: (range) =>
      [...new Set([...defaultRangeExtractor(range), Math.max(selected, 0)])].sort((a, b) => a - b),
  });

  useEffect(() => {
    if (selected >= 0) {
      virtualizer.scrollToIndex(selected);
    }
  }, [selected, virtualizer]);

  function onKeyDown(event: KeyboardEvent) {
    const wanted = {
      ArrowDown: selected + 1,
      ArrowUp: selected - 1,
      PageDown: selected + PAGE_ROWS,
      PageUp: selected - PAGE_ROWS,
      Home: 0,
      End: entries.length,
    }[event.key];
    const entry =
      wanted !== undefined && entries[Math.max(Math.min(wanted, entries.length - 1), 0)];
    if (entry) {
      event.preventDefault();
      onSelect(entry, true);
    }
  }

  return (
    <div
      ref={scroller}
      role="listbox"
      aria-label={label}
      aria-activedescendant={selected < 0 ? undefined : `${id}-${selected}`}
      tabIndex={0}
      onKeyDown={onKeyDown}
      className="min-h-0 flex-1 overflow-y-auto"
    >
      <div className="relative" style={{ height: virtualizer.getTotalSize() }}>
        {virtualizer.getVirtualItems().map(({ index, start }) => {
          const entry = entries[index];
          return (
            entry && (
              // biome-ignore lint/a11y/useFocusableInteractive: the list holds the focus.
              // biome-ignore lint/a11y/useKeyWithClickEvents: the list handles the keys.
              <div
                key={keyOf(entry)}
                id={`${id}-${index}`}
                role="option"
                aria-selected={index === selected}
                aria-disabled={isDimmed(entry) || undefined}
                aria-posinset={index + 1}
                aria-setsize={entries.length}
                onClick={() => onSelect(entry, false)}
                style={{ top: start, height: ROW_HEIGHT }}
                className="absolute inset-x-0.5 flex cursor-pointer flex-col justify-center rounded-md px-2.5 hover:bg-hover aria-disabled:opacity-50 aria-selected:bg-accent-wash md:px-3.5"
              >
                <span className="flex items-center justify-between gap-2">
                  <span className="truncate font-mono text-xs/5 font-semibold" title={entry.name}>
                    {clip(entry.name, MAX_TEXT_LENGTH)}
                  </span>
                  {mark(entry)}
                </span>
                <span className="truncate text-xs text-muted">
                  {clip(entry.description ?? entry.title ?? "", MAX_TEXT_LENGTH)}
                </span>
              </div>
            )
          );
        })}
      </div>
    </div>
  );
}
