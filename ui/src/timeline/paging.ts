// Reads the pages before, after and around a row, from an API that pages only backwards.

import type { AttemptPage, FeedUpdate } from "../api/model";
import { join, type Stretch } from "./stretch";

export const PAGE_ROWS = 500;

/** Where one filter's rows come from. */
export interface Source {
  /** The newest `limit` attempts before a `seq`, which may be Infinity. */
  attempts(before: number, limit: number, signal: AbortSignal): Promise<AttemptPage>;
  /** What has changed since a cursor, and goes on changing. */
  feed(cursor: number, signal: AbortSignal): AsyncIterable<FeedUpdate>;
}

export interface Page extends Stretch {
  /** Where the feed takes over from this page. */
  readonly cursor: number;
  readonly problems: number;
}

export async function pageBefore(source: Source, seq: number, signal: AbortSignal): Promise<Page> {
  const { attempts, more, cursor, problems } = await source.attempts(seq, PAGE_ROWS, signal);
  const from = more ? (attempts[0]?.seq ?? 0) : 0;
  return { rows: attempts, from, to: seq - 1, cursor, problems };
}

/**
 * Closes in on `seq` from the tail until a page reaches back to it. That always happens: no more
 * than `PAGE_ROWS` attempts fit in as many sequence numbers.
 */
export async function pageAfter(source: Source, seq: number, signal: AbortSignal): Promise<Page> {
  let page = await pageBefore(source, Infinity, signal);
  while (page.from > seq + 1) {
    const span = Math.max(PAGE_ROWS, Math.floor((page.from - seq) / 8));
    page = await pageBefore(source, seq + 1 + span, signal);
  }
  return page;
}

export async function pageAround(source: Source, seq: number, signal: AbortSignal): Promise<Page> {
  const older = await pageBefore(source, seq + 1, signal);
  const newer = await pageAfter(source, seq, signal);
  // The feed must start from the page that was read first, or changes in between would be lost.
  return { ...older, ...join(older, newer, () => true) };
}
