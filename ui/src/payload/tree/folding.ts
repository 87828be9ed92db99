// Chooses what is unfolded: at first sight, under a filter, and on "Expand all".

import type { Item, Outline } from "./outline";

/** A value with no more rows than this opens whole. */
const SMALL_ROWS = 100;
/** A bigger one opens level by level while it fits in this many rows… */
const SHALLOW_ROWS = 60;
/** …and collections with more children than this stay folded. */
const LARGE_COLLECTION = 25;
/** The most rows that one step unfolds. The rest stay folded, to be opened one by one. */
const MAX_UNFOLDED_ROWS = 5000;

export function unfoldedAtFirst(outline: Outline): Set<string> {
  const { filtered, root } = outline;
  if (filtered === null) {
    return new Set(shallowly(outline, root));
  }
  const asked = ({ kind, node }: Item) => kind === "value" && filtered.keyMatches(node);
  const wanted = new Set<string>();
  return new Set(
    deeply(outline, root, (item) => {
      for (const id of asked(item) ? shallowly(outline, item) : []) {
        wanted.add(id);
      }
      return wanted.has(item.id) || (isCollection(outline, item) && filtered.isTrail(item.node));
    }),
  );
}

/** `top` and every collection inside it. */
export function unfoldedWhole(outline: Outline, top: Item): string[] {
  return deeply(outline, top, (item) => item === top || isCollection(outline, item));
}

/** Long text and pictures would crowd out the structure, so only the user unfolds them. */
function isCollection(outline: Outline, item: Item): boolean {
  return item.kind !== "image" && outline.document.size(item.node) > 0;
}

function shallowly(outline: Outline, top: Item): string[] {
  const { document } = outline;
  if (document.after(top.node) - top.node <= SMALL_ROWS) {
    return deeply(outline, top, (item) => isCollection(outline, item));
  }
  const ids: string[] = [];
  let rows = 0;
  for (let level = [top]; level.length > 0; ) {
    const children = level.flatMap((item) => outline.children(item));
    rows += children.length;
    if (rows > SHALLOW_ROWS && ids.length > 0) {
      break;
    }
    ids.push(...level.map(({ id }) => id));
    level = children.filter(
      (item) => isCollection(outline, item) && document.size(item.node) <= LARGE_COLLECTION,
    );
  }
  return ids;
}

/** Unfolds what is `wanted`, from the top of the tree down. */
function deeply(outline: Outline, top: Item, wanted: (item: Item) => boolean): string[] {
  const ids: string[] = [];
  let rows = 0;
  const visit = (item: Item) => {
    if (rows < MAX_UNFOLDED_ROWS && outline.folds(item) && wanted(item)) {
      const children = outline.children(item);
      ids.push(item.id);
      rows += children.length;
      children.forEach(visit);
    }
  };
  visit(top);
  return ids;
}
