// The virtual list of rows, which asks the store for more as the user nears either end.

import { type KeyboardEvent, useCallback, useEffect } from "react";
import { navigate } from "wouter/use-browser-location";
import type { Attempt } from "../api/model";
import { AttemptPanel } from "../attempt/AttemptPanel";
import { Banner } from "../controls/Banner";
import { Button } from "../controls/Button";
import { addressOf, type View } from "./address";
import { ColumnHeadings, Row } from "./Row";
import { hasNewer, hasOlder, type Stretch } from "./stretch";
import type { Timeline, TimelineState } from "./timeline";
import { useRowScroll } from "./useRowScroll";

/** How near to an end of the held rows the view gets before the next page is loaded. */
const PRELOAD_ROWS = 60;
const ARROW_STEPS: Record<string, number> = { ArrowUp: -1, ArrowDown: 1 };

interface Props {
  /** The listed rows of `stretch`. */
  rows: readonly Attempt[];
  stretch: Stretch;
  view: View;
  timeline: Timeline;
  state: TimelineState;
}

export function RowList({ rows, stretch, view, timeline, state }: Props) {
  const openIndex = rows.findIndex((row) => row.id === view.open);
  const { scroller, virtualizer, following, showsLatest, notePosition, follow } = useRowScroll({
    rows,
    openIndex,
    reachesTail: !hasNewer(stretch),
  });
  const items = virtualizer.getVirtualItems();
  const { startIndex = 0, endIndex = 0 } = virtualizer.range ?? {};

  const readingAt = following ? Infinity : (rows[startIndex]?.seq ?? stretch.from);
  useEffect(() => timeline.readAt(readingAt), [timeline, readingAt]);

  const nearTop = (following ? rows.length : startIndex) < PRELOAD_ROWS;
  const wantsOlder = nearTop && hasOlder(stretch);
  const wantsNewer = rows.length - endIndex < PRELOAD_ROWS && hasNewer(stretch);
  const loadMore = () => void (wantsOlder ? timeline.loadOlder() : timeline.loadNewer());
  useEffect(() => {
    if ((wantsOlder || wantsNewer) && state.pagingError === null) {
      loadMore();
    }
  });

  const setOpen = useCallback(
    (open: string | null) => navigate(addressOf({ ...view, open }), { replace: true }),
    [view],
  );

  function jumpToLatest() {
    setOpen(null);
    timeline.jumpToLatest();
    follow();
  }

  function focusRow(index: number) {
    scroller.current?.querySelector<HTMLElement>(`[data-index="${index}"] > button`)?.focus();
  }

  function onKeyDown(event: KeyboardEvent<HTMLElement>, index: number) {
    const step = ARROW_STEPS[event.key];
    if (event.key === "Escape" && openIndex >= 0) {
      focusRow(index);
      setOpen(null);
    } else if (step && event.target === event.currentTarget.firstElementChild) {
      event.preventDefault();
      focusRow(index + step);
    }
  }

  return (
    <div className="flex min-h-0 flex-1 flex-col">
      {state.pagingError && !state.connectionError && (
        <Banner>
          Could not load more rows. {state.pagingError.message}{" "}
          <button type="button" className="link" onClick={loadMore}>
            Retry
          </button>
        </Banner>
      )}
      <ColumnHeadings />
      <div
        ref={scroller}
        onScroll={notePosition}
        className="min-h-0 flex-1 overflow-y-auto [overflow-anchor:none] [scrollbar-gutter:stable]"
      >
        <ol
          aria-label="Attempts"
          aria-busy={state.paging}
          className="relative"
          style={{ height: virtualizer.getTotalSize() }}
        >
          {items.map(({ index, start }) => {
            const attempt = rows[index];
            const open = index === openIndex;
            return (
              attempt && (
                <li
                  key={attempt.id}
                  ref={open ? virtualizer.measureElement : undefined}
                  data-index={index}
                  className="absolute inset-x-0"
                  style={{ top: start }}
                  onKeyDown={(event) => onKeyDown(event, index)}
                >
                  <Row attempt={attempt} open={open} onOpen={setOpen} />
                  {open && <AttemptPanel attempt={attempt} liveRows={stretch.rows} />}
                </li>
              )
            );
          })}
        </ol>
      </div>
      {!showsLatest && (
        // At the end of the filter bar, where it covers no part of an open row.
        <div className="absolute top-2 right-3 flex md:right-4">
          <Button weight="quiet" icon="down" onClick={jumpToLatest}>
            Jump to latest
          </Button>
        </div>
      )}
    </div>
  );
}
