// The state of a tree on screen (what is unfolded, which row is selected) and the keys that move it.

import { useMemo, useState } from "react";
import { unfoldedAtFirst, unfoldedWhole } from "./folding";
import type { Outline, Row, Unfolded } from "./outline";

const PAGE_ROWS = 12;

export type TreeState = ReturnType<typeof useTree>;

export function useTree(outline: Outline) {
  const initial = useMemo(
    () => ({
      outline,
      unfolded: unfoldedAtFirst(outline) as Unfolded,
      selectedId: outline.root.id,
    }),
    [outline],
  );
  const [changed, setState] = useState(initial);
  const state = changed.outline === outline ? changed : initial;
  const { unfolded, selectedId } = state;
  const rows = useMemo(() => outline.rows(unfolded), [outline, unfolded]);
  const selectedIndex = Math.max(
    rows.findIndex(({ item }) => item.id === selectedId),
    0,
  );
  const selected = rows[selectedIndex];

  function select(row: Row | null | undefined, ids: Unfolded = unfolded) {
    if (row) {
      setState({ outline, unfolded: ids, selectedId: row.item.id });
    }
  }

  function toggle(row: Row) {
    const ids = new Set(unfolded);
    if (row.open) {
      ids.delete(row.item.id);
    } else {
      ids.add(row.item.id);
    }
    select(row, ids);
  }

  function expand(row: Row | undefined) {
    if (row) {
      select(row, new Set([...unfolded, ...unfoldedWhole(outline, row.item)]));
    }
  }

  function move(by: number) {
    select(rows[Math.min(Math.max(selectedIndex + by, 0), rows.length - 1)]);
  }

  const keys: Record<string, (row: Row) => void> = {
    ArrowUp: () => move(-1),
    ArrowDown: () => move(1),
    PageUp: () => move(-PAGE_ROWS),
    PageDown: () => move(PAGE_ROWS),
    Home: () => move(-Infinity),
    End: () => move(Infinity),
    ArrowLeft: (row) => (row.open ? toggle(row) : select(row.parent)),
    ArrowRight: (row) => (row.open === false ? toggle(row) : move(row.open ? 1 : 0)),
    Enter: toggle,
    " ": toggle,
    "*": expand,
  };

  return {
    outline,
    rows,
    selected,
    selectedIndex,
    keys,
    select,
    toggle,
    expand,
    expandAll: () => expand(rows[0]),
    collapseAll: () => select(rows[0], new Set([outline.root.id])),
  };
}
