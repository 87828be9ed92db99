// The list's keys. The current row is the one with the focus, or else the open one.

import { type KeyboardEvent, type RefObject, useEffect, useState } from "react";
import type { Attempt } from "../api/model";
import { useShortcuts } from "../controls/useShortcuts";

const REPLAY_BUTTON = '[data-shortcut="replay"]';
const ARROW_STEPS: Record<string, number> = { ArrowUp: -1, ArrowDown: 1 };

interface Options {
  scroller: RefObject<HTMLElement | null>;
  rows: readonly Attempt[];
  /** The index of the open row, or -1. */
  openIndex: number;
  /** Where to begin when no row is current. */
  lastInSight: number;
  setOpen: (id: string | null) => void;
}

/** Returns the handler for the keys that count only on a row's own button. Enter needs none. */
export function useRowKeys({ scroller, rows, openIndex, lastInSight, setOpen }: Options) {
  const replayOnceOpen = useReplayOnceOpen(scroller, rows[openIndex]?.id);

  function currentIndex(): number {
    const focused = scroller.current?.querySelector<HTMLElement>("ol > [data-index]:focus-within");
    return focused ? Number(focused.dataset.index) : openIndex;
  }

  function focusRow(index: number): boolean {
    const row = scroller.current?.querySelector<HTMLElement>(
      `:scope > ol > [data-index="${index}"] > button`,
    );
    row?.focus({ preventScroll: true });
    row?.scrollIntoView({ block: "nearest" });
    return Boolean(row);
  }

  function move(step: number) {
    const current = currentIndex();
    const next = Math.max(0, Math.min(current + step, rows.length - 1));
    // The neighbours of an open row that was scrolled far away are not drawn.
    if (current < 0 || !focusRow(next)) {
      focusRow(lastInSight);
    }
  }

  useShortcuts({
    j: () => move(1),
    k: () => move(-1),
    r({ repeat, target }) {
      const row = rows[currentIndex()];
      if (row?.replayable && !repeat && !isReadingRow(target)) {
        setOpen(row.id);
        replayOnceOpen(row.id);
      }
    },
    Escape() {
      if (openIndex >= 0) {
        focusRow(openIndex);
        setOpen(null);
      } else {
        scroller.current?.querySelector<HTMLElement>(":focus")?.blur();
      }
    },
  });

  return (event: KeyboardEvent) => {
    const step = ARROW_STEPS[event.key];
    if (step && event.target === event.currentTarget.firstElementChild) {
      event.preventDefault();
      move(step);
    }
  };
}

/** In the payloads and the other parts of an open row, a letter must not call the server. */
function isReadingRow(focused: EventTarget | null): boolean {
  return (
    focused instanceof Element && focused.matches(`[data-index] > section :not(${REPLAY_BUTTON})`)
  );
}

/** Presses a row's "Try it again" as soon as it has loaded, unless the row closes first. */
function useReplayOnceOpen(scroller: RefObject<HTMLElement | null>, openId: string | undefined) {
  const [wanted, setWanted] = useState<string | null>(null);

  useEffect(() => {
    const list = scroller.current;
    if (!list || wanted !== openId) {
      return;
    }
    const changes = new MutationObserver(press);
    function press() {
      const button = list?.querySelector<HTMLElement>(REPLAY_BUTTON);
      if (button) {
        changes.disconnect();
        setWanted(null);
        button.click();
      }
    }
    changes.observe(list, { subtree: true, childList: true, attributes: true });
    press();
    return () => {
      changes.disconnect();
      setWanted((current) => (current === wanted ? null : current));
    };
  }, [scroller, wanted, openId]);

  return setWanted;
}
