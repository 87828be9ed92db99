// Single-key shortcuts for a whole page, which stand aside while the user types or answers a dialog.

import { useEffect, useEffectEvent } from "react";

const KEEPS_ITS_KEYS =
  "input, textarea, select, [contenteditable], [role=dialog], [role=alertdialog], [role=menu]";

/** `actions` is keyed by `KeyboardEvent.key`. */
export function useShortcuts(actions: Record<string, (event: KeyboardEvent) => void>): void {
  const onKeyDown = useEffectEvent((event: KeyboardEvent) => {
    const action = actions[event.key];
    const modified = event.ctrlKey || event.metaKey || event.altKey;
    const elsewhere = event.target instanceof Element && event.target.closest(KEEPS_ITS_KEYS);
    if (action && !modified && !elsewhere && !event.defaultPrevented) {
      event.preventDefault();
      action(event);
    }
  });

  useEffect(() => {
    document.addEventListener("keydown", onKeyDown);
    return () => document.removeEventListener("keydown", onKeyDown);
  }, []);
}
