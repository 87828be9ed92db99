// A stretch of a session's rows with no gap in it, and the pure operations that grow and bound it.

import type { Attempt } from "../api/model";

/**
 * Holds every wanted attempt whose `seq` lies between `from` and `to` inclusive, ordered by `seq`
 * and then by `part`, since the members of a batch share one `seq`.
 */
export interface Stretch {
  readonly rows: readonly Attempt[];
  /** 0 when the stretch starts where the session does. */
  readonly from: number;
  /** Infinity when the stretch reaches the tail, and so takes in new rows. */
  readonly to: number;
}

type Wanted = (attempt: Attempt) => boolean;

export const hasOlder = (stretch: Stretch): boolean => stretch.from > 0;
export const hasNewer = (stretch: Stretch): boolean => stretch.to < Infinity;
export const isWhole = (stretch: Stretch): boolean => !hasOlder(stretch) && !hasNewer(stretch);

/**
 * Takes in new and changed attempts. One outside the stretch is left for paging to find, and a
 * held one never goes back to an earlier revision. Returns the same stretch if nothing changed.
 */
export function upsert(stretch: Stretch, attempts: readonly Attempt[], wanted: Wanted): Stretch {
  let rows: Attempt[] | undefined;
  for (const attempt of attempts) {
    if (attempt.seq < stretch.from || attempt.seq > stretch.to) {
      continue;
    }
    const index = indexAt(rows ?? stretch.rows, attempt.seq, attempt.part);
    const neighbour = (rows ?? stretch.rows)[index];
    const isHeld = neighbour?.id === attempt.id;
    if (isHeld ? attempt.revision > neighbour.revision : wanted(attempt)) {
      rows ??= [...stretch.rows];
      rows.splice(index, isHeld ? 1 : 0, attempt);
    }
  }
  return rows ? { ...stretch, rows } : stretch;
}

/** Removes rows. Returns the same stretch if it held none of them. */
export function remove(stretch: Stretch, ids: readonly string[]): Stretch {
  const unwanted = new Set(ids);
  const rows =
    unwanted.size > 0 ? stretch.rows.filter(({ id }) => !unwanted.has(id)) : stretch.rows;
  return rows.length < stretch.rows.length ? { ...stretch, rows } : stretch;
}

/** Extends a stretch by a page that touches it. A page that would leave a gap is ignored. */
export function join(stretch: Stretch, page: Stretch, wanted: Wanted): Stretch {
  if (page.to + 1 < stretch.from || stretch.to + 1 < page.from) {
    return stretch;
  }
  const from = Math.min(stretch.from, page.from);
  const to = Math.max(stretch.to, page.to);
  return upsert({ rows: stretch.rows, from, to }, page.rows, wanted);
}

/** Keeps the `capacity` rows nearest to `seq`, and the rest of any batch that they would split. */
export function trim(stretch: Stretch, capacity: number, seq: number): Stretch {
  const { rows } = stretch;
  if (rows.length <= capacity) {
    return stretch;
  }
  const centred = indexAt(rows, seq) - Math.floor(capacity / 2);
  const first = Math.max(0, Math.min(centred, rows.length - capacity));
  const start = indexAt(rows, rows[first]?.seq ?? 0);
  const end = indexAt(rows, rows[first + capacity - 1]?.seq ?? Infinity, Infinity);
  const droppedBefore = rows[start - 1];
  const droppedAfter = rows[end];
  return {
    rows: rows.slice(start, end),
    from: droppedBefore ? droppedBefore.seq + 1 : stretch.from,
    to: droppedAfter ? droppedAfter.seq - 1 : stretch.to,
  };
}

export function holds({ rows }: Stretch, id: string): boolean {
  return rows.some((row) => row.id === id);
}

/** The index of the first row at or after a position. */
function indexAt(rows: readonly Attempt[], seq: number, part = 0): number {
  let low = 0;
  let high = rows.length;
  while (low < high) {
    const middle = (low + high) >>> 1;
    const row = rows[middle];
    if (row && (row.seq < seq || (row.seq === seq && row.part < part))) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return low;
}
