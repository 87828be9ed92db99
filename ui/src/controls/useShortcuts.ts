// Single-key shortcuts for a whole page, which stand aside while the user types or answers a dialog.

import { useEffect, useEffectEvent, useRef } from "react";

const KEEPS_ITS_KEYS =
  "input, textarea, select, [contenteditable], [role=dialog], [role=alertdialog], [role=menu]";

/** The longest pause between two letters of one word. */
const WORD_PAUSE_MS = 1000;

/** `actions` is keyed by `KeyboardEvent.key`. */
export function useShortcuts(actions: Record<string, (event: KeyboardEvent) => void>): void {
  /** When shortcuts resume. Any other letter suggests that the user is typing a word by mistake. */
  const wordLastsUntil = useRef(0);

  const onKeyDown = useEffectEvent((event: KeyboardEvent) => {
    const modified = event.ctrlKey || event.metaKey || event.altKey;
    const elsewhere = event.target instanceof Element && event.target.closest(KEEPS_ITS_KEYS);
    if (modified || elsewhere || event.defaultPrevented) {
      return;
    }
    const action = actions[event.key];
    const isLetter = /^\p{L}$/u.test(event.key);
    if (isLetter && (!action || event.timeStamp < wordLastsUntil.current)) {
      wordLastsUntil.current = event.timeStamp + WORD_PAUSE_MS;
    } else if (action) {
      event.preventDefault();
      action(event);
    }
  });

  useEffect(() => {
    document.addEventListener("keydown", onKeyDown);
    return () => document.removeEventListener("keydown", onKeyDown);
  }, []);
}
