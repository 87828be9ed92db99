// Tells the open row when the live feed has brought one of its replays.

import type { Attempt } from "../api/model";
import type { View } from "./address";
import { type Filter, isSearch } from "./filter";
import type { TimelineState } from "./timeline";
import { useTimeline } from "./useTimeline";

const NO_FILTER: Filter = {};

/**
 * A number that changes with each such update. A filtered feed leaves replays out: Problems never
 * brings the one that says "fixed". So while a failed row is open under a filter, this hook follows
 * the unfiltered feed as well.
 */
export function useReplayUpdates(
  { session, filter }: View,
  state: TimelineState,
  openRow: Attempt | undefined,
): number {
  const isFiltered = filter.problems === true || isSearch(filter);
  const awaitsFix = openRow?.problem === true && openRow.replayable;
  const view = { session, filter: NO_FILTER, open: openRow?.id ?? null };
  const [, unfiltered] = useTimeline(view, isFiltered && awaitsFix);
  return state.replayUpdates + unfiltered.replayUpdates;
}
