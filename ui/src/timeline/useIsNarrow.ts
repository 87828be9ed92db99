// Whether the window is too narrow for a row's sentences, arguments and result to share one line.

import { useSyncExternalStore } from "react";

const NARROW = "(width < 68rem)";

function subscribe(listener: () => void): () => void {
  const query = matchMedia(NARROW);
  query.addEventListener("change", listener);
  return () => query.removeEventListener("change", listener);
}

export function useIsNarrow(): boolean {
  return useSyncExternalStore(subscribe, () => matchMedia(NARROW).matches);
}
