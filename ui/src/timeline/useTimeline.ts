// Ties a row store to a view: live while the tab is visible, and drawn at most once a frame.

import { useCallback, useEffect, useMemo, useSyncExternalStore } from "react";
import type { View } from "./address";
import { apiSource } from "./source";
import { Timeline, type TimelineState } from "./timeline";

export function useTimeline(
  { session, filter, open }: View,
  enabled = true,
): [Timeline, TimelineState] {
  const timeline = useMemo(
    () => new Timeline(apiSource(session, filter), filter),
    [session, filter],
  );

  useEffect(() => timeline.open(open), [timeline, open]);

  // A browser allows six connections to an origin, so hidden tabs must not hold on to theirs.
  useEffect(() => {
    if (!enabled) {
      return;
    }
    const followVisibility = () => (document.hidden ? timeline.disconnect() : timeline.connect());
    followVisibility();
    document.addEventListener("visibilitychange", followVisibility);
    return () => {
      document.removeEventListener("visibilitychange", followVisibility);
      timeline.disconnect();
    };
  }, [timeline, enabled]);

  const subscribe = useCallback(
    (redraw: () => void) => {
      let frame = 0;
      const unsubscribe = timeline.subscribe(() => {
        cancelAnimationFrame(frame);
        frame = requestAnimationFrame(redraw);
      });
      return () => {
        unsubscribe();
        cancelAnimationFrame(frame);
      };
    },
    [timeline],
  );

  return [timeline, useSyncExternalStore(subscribe, () => timeline.state)];
}
