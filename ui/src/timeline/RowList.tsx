// The virtual list of rows, which asks the store for more as the user nears either end.

import { useCallback, useEffect, useRef } from "react";
import { navigate } from "wouter/use-browser-location";
import type { Attempt } from "../api/model";
import { AttemptPanel } from "../attempt/AttemptPanel";
import { Icon } from "../controls/Icon";
import { formatCount, formatNumber } from "../format/quantities";
import type { ProblemsById } from "../problems/queries";
import { addressOf, type View } from "./address";
import { ColumnHeadings, Row, rowHeightOf } from "./Row";
import { hasNewer, hasOlder, type Stretch } from "./stretch";
import type { Timeline, TimelineState } from "./timeline";
import { useIsNarrow } from "./useIsNarrow";
import { useReplayUpdates } from "./useReplayUpdates";
import { useRowKeys } from "./useRowKeys";
import { useRowScroll } from "./useRowScroll";

/** How near to an end of the held rows the view gets before the next page is loaded. */
const PRELOAD_ROWS = 60;

interface Props {
  /** The listed rows of `stretch`. */
  rows: readonly Attempt[];
  stretch: Stretch;
  view: View;
  timeline: Timeline;
  state: TimelineState;
  problems: ProblemsById | undefined;
  /** The session came from a file. */
  imported: boolean;
}

export function RowList({ rows, stretch, view, timeline, state, problems, imported }: Props) {
  const narrow = useIsNarrow();
  const openIndex = rows.findIndex((row) => row.id === view.open);
  const { scroller, virtualizer, following, showsLatest, notePosition, follow } = useRowScroll({
    rows,
    openIndex,
    reachesTail: !hasNewer(stretch),
    rowHeight: rowHeightOf(narrow),
  });
  const replayUpdates = useReplayUpdates(view, state, imported ? undefined : rows[openIndex]);
  const items = virtualizer.getVirtualItems();
  const { startIndex = 0, endIndex = 0 } = virtualizer.range ?? {};

  const readingAt = following ? Infinity : (rows[startIndex]?.seq ?? stretch.from);
  useEffect(() => timeline.readAt(readingAt), [timeline, readingAt]);

  const nearTop = (following ? rows.length : startIndex) < PRELOAD_ROWS;
  const wantsOlder = nearTop && hasOlder(stretch);
  const wantsNewer = rows.length - endIndex < PRELOAD_ROWS && hasNewer(stretch);
  useEffect(() => {
    if ((wantsOlder || wantsNewer) && state.pagingError === null) {
      void (wantsOlder ? timeline.loadOlder() : timeline.loadNewer());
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

  const onKeyDown = useRowKeys({ scroller, rows, openIndex, lastInSight: endIndex, setOpen });

  const seen = useRef(state);
  useEffect(() => {
    if (showsLatest) {
      seen.current = state;
    }
  });
  const rowsBelow = hasNewer(stretch) ? Infinity : rows.length - 1 - endIndex;
  const newRows = Math.min(state.arrivals - seen.current.arrivals, rowsBelow);
  const mayBeMore = state.skips > seen.current.skips && newRows < rowsBelow;
  const offer = mayBeMore ? `${formatNumber(newRows)}+ new rows` : formatCount(newRows, "new row");

  return (
    <div className="flex min-h-0 flex-1 flex-col">
      <ColumnHeadings />
      {/* The padding keeps the keyboard's focus from under the bars that stick in an open row. */}
      <div
        ref={scroller}
        onScroll={notePosition}
        className="min-h-0 flex-1 overflow-y-auto [overflow-anchor:none] [scrollbar-gutter:stable] has-[section_:focus-visible]:scroll-py-12"
      >
        <ol
          aria-label="Attempts"
          aria-busy={state.paging}
          onPointerDown={notePosition}
          onFocus={notePosition}
          onBlur={notePosition}
          className="relative"
          style={{ height: virtualizer.getTotalSize() }}
        >
          {items.map(({ index, start }) => {
            const attempt = rows[index];
            const open = index === openIndex;
            const problem = problems?.get(attempt?.problem_id ?? "");
            return (
              attempt && (
                <li
                  key={attempt.id}
                  ref={open ? virtualizer.measureElement : undefined}
                  data-index={index}
                  className="absolute inset-x-0"
                  style={{ top: start }}
                  onKeyDown={onKeyDown}
                >
                  <Row
                    attempt={attempt}
                    problemState={problem?.state ?? attempt.problem_state ?? null}
                    narrow={narrow}
                    open={open}
                    onOpen={setOpen}
                  />
                  {open && (
                    <AttemptPanel
                      attempt={attempt}
                      problem={problem}
                      replayUpdates={replayUpdates}
                      imported={imported}
                    />
                  )}
                </li>
              )
            );
          })}
        </ol>
      </div>
      {!showsLatest && (
        // At the end of the status bar, where it covers no part of an open row.
        <button
          type="button"
          onClick={jumpToLatest}
          className={[
            "absolute right-0 bottom-0 flex h-7 items-center gap-1.5 px-3 md:px-4",
            "border-t border-l border-line text-xs font-medium tabular-nums",
            newRows > 0
              ? "bg-accent text-page -outline-offset-4 outline-page"
              : "bg-page hover:bg-hover",
          ].join(" ")}
        >
          <Icon name="down" className="size-3.5" />
          {newRows > 0 ? offer : "Jump to latest"}
        </button>
      )}
    </div>
  );
}
