// Reads the pages before, after and around a row, each as the stretch that it covers.

import type { Attempt, AttemptPage, FeedUpdate, SessionCounts } from "../api/model";
import { join, type Stretch } from "./stretch";

export const PAGE_ROWS = 500;

export interface PageQuery {
  before?: number;
  after?: number;
  limit: number;
}

/** Where one filter's rows come from. */
export interface Source {
  /**
   * The attempts nearest to a `seq` on one side of it, or else the newest. A search answers with
   * what it has found so far, which may be nothing.
   */
  attempts(query: PageQuery, signal: AbortSignal): Promise<AttemptPage>;
  /** The attempts at one `seq`, whether or not they match the filter. */
  attemptsAt(seq: number, signal: AbortSignal): Promise<Attempt[]>;
  /** What has changed since a cursor, and goes on changing. */
  feed(cursor: number, signal: AbortSignal): AsyncIterable<FeedUpdate>;
}

export interface Page extends Stretch {
  /** Where the feed takes over from this page. */
  readonly cursor: number;
  readonly counts: Counts;
  /** How much of the session lies beyond the page, from 0 to 1, in each direction that was read. */
  readonly beyond: { older?: number; newer?: number };
}

/** How a session stands. `problems` counts its failed rows. */
export type Counts = SessionCounts & { problems: number };

export function countsIn({ counts, problems }: AttemptPage | FeedUpdate): Counts {
  return { ...counts, problems };
}

/** Reads the page before `seq`. With Infinity, that is the newest page. */
export async function pageBefore(source: Source, seq: number, signal: AbortSignal): Promise<Page> {
  const query = { before: seq === Infinity ? undefined : seq, limit: PAGE_ROWS };
  const page = await source.attempts(query, signal);
  const { attempts, next, progress, cursor } = page;
  const beyond = { older: 1 - progress };
  return { rows: attempts, from: next ?? 0, to: seq - 1, cursor, counts: countsIn(page), beyond };
}

export async function pageAfter(source: Source, seq: number, signal: AbortSignal): Promise<Page> {
  const query = { after: seq, limit: PAGE_ROWS };
  const page = await source.attempts(query, signal);
  const { attempts, next, progress, cursor } = page;
  const beyond = { newer: 1 - progress };
  return {
    rows: attempts,
    from: seq + 1,
    to: next ?? Infinity,
    cursor,
    counts: countsIn(page),
    beyond,
  };
}

export async function pageAround(source: Source, seq: number, signal: AbortSignal): Promise<Page> {
  const [older, newer] = await Promise.all([
    pageBefore(source, seq + 1, signal),
    pageAfter(source, seq, signal),
  ]);
  return {
    ...join(older, newer, () => true),
    // The feed must start from the page that was read first, or changes in between would be lost.
    cursor: Math.min(older.cursor, newer.cursor),
    counts: newer.counts,
    beyond: { ...older.beyond, ...newer.beyond },
  };
}
