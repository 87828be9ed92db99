// The list's scrolling: it draws only the rows in sight, follows the tail while the user is at the
// bottom, and otherwise holds still.

import { defaultRangeExtractor, type Range, useVirtualizer } from "@tanstack/react-virtual";
import { type RefObject, useCallback, useLayoutEffect, useRef, useState } from "react";
import type { Attempt } from "../api/model";

/** Browser zoom leaves scroll positions fractional. */
const BOTTOM_TOLERANCE = 2;

interface Options {
  rows: readonly Attempt[];
  /** The index of the open row, or -1. */
  openIndex: number;
  /** Whether the last of `rows` is the session's newest. */
  reachesTail: boolean;
  /** The height of a closed row. */
  rowHeight: number;
}

export function useRowScroll({ rows, openIndex, reachesTail, rowHeight }: Options) {
  const scroller = useRef<HTMLDivElement>(null);
  /** The list is at its bottom, and no row is being pressed or has the keyboard's focus. */
  const [atRest, setAtRest] = useState(true);
  /** Set from "Jump to latest" until the newest rows have arrived. */
  const [jumping, setJumping] = useState(false);
  // An open row is being read, so new rows must not push it away.
  const following = (atRest || jumping) && reachesTail && openIndex < 0;

  const virtualizer = useVirtualizer({
    count: rows.length,
    getScrollElement: () => scroller.current,
    estimateSize: () => rowHeight,
    overscan: 8,
    initialOffset: () => (openIndex < 0 ? rows.length : Math.max(openIndex - 3, 0)) * rowHeight,
    // Only the open row is measured, under a key of its own so that closing it restores its height.
    // The height is in the key too, since the list lays itself out again only when its keys change.
    getItemKey: useCallback(
      (index: number) => `${rows[index]?.id} ${rowHeight}${index === openIndex ? " open" : ""}`,
      [rows, openIndex, rowHeight],
    ),
    rangeExtractor: useCallback(
      (range: Range) => indexesToDraw(range, following, openIndex),
      [following, openIndex],
    ),
    // Anchoring to the end holds the view still when rows come or go above it. The threshold turns
    // off its other effect, of pushing a row upwards as it opens at the bottom.
    anchorTo: following ? "start" : "end",
    scrollEndThreshold: -1,
  });

  const notePosition = useCallback(() => {
    const list = scroller.current;
    if (list) {
      const atBottom = list.scrollHeight - list.scrollTop - list.clientHeight <= BOTTOM_TOLERANCE;
      setAtRest(atBottom && !list.querySelector("button:active, button:focus-visible"));
    }
  }, []);

  const contentHeight = virtualizer.getTotalSize();
  const viewportHeight = virtualizer.scrollRect?.height;
  // biome-ignore lint/correctness/useExhaustiveDependencies: either height moves the bottom.
  useLayoutEffect(() => {
    const list = scroller.current;
    if (following && list) {
      list.scrollTo({ top: contentHeight });
      // The scroll event comes a frame late. If following ended first, the wrong rows would be drawn.
      virtualizer.scrollOffset = list.scrollTop;
      setJumping(false);
    }
    notePosition();
  }, [following, contentHeight, viewportHeight, notePosition]);

  // Nothing is drawn until the list has been measured.
  useOpenRowInSight(scroller, virtualizer.range ? rows[openIndex]?.id : undefined);

  const lastInSight = virtualizer.range?.endIndex === rows.length - 1;
  return {
    scroller,
    virtualizer,
    following,
    showsLatest: following || (reachesTail && lastInSight),
    notePosition,
    follow: () => setJumping(true),
  };
}

/**
 * Scrolls as little as will show a newly opened row, and again as its content loads, until
 * the user takes over.
 */
function useOpenRowInSight(scroller: RefObject<HTMLElement | null>, openId: string | undefined) {
  useLayoutEffect(() => {
    const list = scroller.current;
    const row = list?.querySelector("[data-index]:has(> [aria-expanded=true])");
    if (openId === undefined || !list || !row) {
      return;
    }
    const show = () => {
      const overflows = row.clientHeight > list.clientHeight;
      row.scrollIntoView({ block: overflows ? "start" : "nearest" });
    };
    const growth = new ResizeObserver(show);
    const listening = new AbortController();
    const stop = () => {
      growth.disconnect();
      listening.abort();
    };
    show();
    growth.observe(row);
    for (const type of ["wheel", "pointerdown", "keydown"]) {
      list.addEventListener(type, stop, { passive: true, signal: listening.signal });
    }
    return stop;
  }, [scroller, openId]);
}

function indexesToDraw(range: Range, following: boolean, openIndex: number): number[] {
  // While following, the scroll position lags the rows by a frame, so draw where it is going.
  const lag = following ? range.count - 1 - range.endIndex : 0;
  const indexes = defaultRangeExtractor({
    ...range,
    startIndex: range.startIndex + lag,
    endIndex: range.endIndex + lag,
  });
  // The open row stays drawn out of sight, so that it keeps its unfolded parts and its replay.
  return openIndex < 0 || indexes.includes(openIndex)
    ? indexes
    : [...indexes, openIndex].sort((a, b) => a - b);
}
