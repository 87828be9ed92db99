// Draws the rows of a tree that are in view. The tree holds the focus, and names its selected row.

import { defaultRangeExtractor, useVirtualizer } from "@tanstack/react-virtual";
import { type KeyboardEvent, type MouseEvent, useEffect, useId, useRef } from "react";
import { Icon } from "../../controls/Icon";
import { ItemContent } from "./ItemContent";
import type { Row } from "./outline";
import type { TreeState } from "./useTree";

const ROW_HEIGHT = 20;
const INDENT = 14;
/** A taller tree scrolls, unless its panel has room to spare. */
const MAX_HEIGHT = 288;

interface Props {
  label: string;
  tree: TreeState;
  /** What further keys do, besides those that move and fold. */
  shortcuts: Record<string, () => void>;
}

export function Tree({ label, tree, shortcuts }: Props) {
  const { outline, rows, selected, selectedIndex } = tree;
  const id = useId();
  const scroller = useRef<HTMLDivElement>(null);
  const virtualizer = useVirtualizer({
    count: rows.length,
    getScrollElement: () => scroller.current,
    getItemKey: (index) => rows[index]?.item.id ?? index,
    estimateSize: () => ROW_HEIGHT,
    overscan: 20,
    paddingStart: 4,
    paddingEnd: 4,
    useFlushSync: false,
    // The selected row stays drawn, since the tree refers to it.
    rangeExtractor: (range) =>
      [...new Set([...defaultRangeExtractor(range), selectedIndex])].sort((a, b) => a - b),
  });

  const movedByKey = useRef(false);
  useEffect(() => {
    if (movedByKey.current) {
      movedByKey.current = false;
      virtualizer.scrollToIndex(selectedIndex);
    }
  });

  // biome-ignore lint/correctness/useExhaustiveDependencies: each new outline is read from its top.
  useEffect(() => void scroller.current?.scrollTo({ top: 0 }), [outline]);

  function onKeyDown(event: KeyboardEvent) {
    const action = tree.keys[event.key] ?? shortcuts[event.key];
    if (action && selected && !event.ctrlKey && !event.metaKey && !event.altKey) {
      event.preventDefault();
      movedByKey.current = event.key in tree.keys;
      action(selected);
    }
  }

  function onClick(event: MouseEvent, row: Row) {
    // A drag that selected some text was not meant to fold it away.
    if (getSelection()?.isCollapsed === false) {
      tree.select(row);
    } else if (event.altKey) {
      tree.expand(row);
    } else {
      tree.toggle(row);
    }
  }

  return (
    <div
      ref={scroller}
      role="tree"
      aria-label={label}
      aria-activedescendant={selected && id + selected.item.id}
      tabIndex={0}
      onKeyDown={onKeyDown}
      style={{ height: Math.min(virtualizer.getTotalSize(), MAX_HEIGHT) }}
      className="group grow overflow-y-auto font-mono text-xs/5 outline-none [overflow-anchor:none]"
    >
      <div className="relative" style={{ height: virtualizer.getTotalSize() }}>
        {virtualizer.getVirtualItems().map(({ index, key, start }) => {
          const row = rows[index];
          const isSelected = index === selectedIndex;
          return (
            row && (
              // biome-ignore lint/a11y/useFocusableInteractive: the tree holds the focus.
              // biome-ignore lint/a11y/useKeyWithClickEvents: the tree handles the keys.
              <div
                key={key}
                ref={virtualizer.measureElement}
                id={id + row.item.id}
                data-index={index}
                role="treeitem"
                aria-level={row.depth + 1}
                aria-posinset={row.position}
                aria-setsize={row.siblings}
                aria-expanded={row.open}
                aria-selected={isSelected}
                onClick={(event) => onClick(event, row)}
                style={{ top: start, paddingLeft: `min(${row.depth * INDENT + 8}px, 50%)` }}
                className={[
                  "absolute inset-x-0 flex gap-1 pr-3 -outline-offset-2 outline-accent",
                  row.open === undefined ? "" : "cursor-pointer",
                  isSelected ? "group-focus-visible:outline-2" : "",
                  isSelected && index > 0 ? "bg-accent-wash" : "hover:bg-panel",
                ].join(" ")}
              >
                <Icon
                  name="chevron"
                  className={`mt-1 size-3 text-muted ${row.open ? "rotate-90" : ""} ${row.open === undefined ? "invisible" : ""}`}
                />
                <ItemContent outline={outline} item={row.item} open={row.open} />
              </div>
            )
          );
        })}
      </div>
    </div>
  );
}
