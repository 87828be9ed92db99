// Reads the pages before, after and around a row, each as the stretch that it covers.

import type { AttemptPage, FeedUpdate } from "../api/model";
import { join, type Stretch } from "./stretch";

export const PAGE_ROWS = 500;

export interface PageQuery {
  before?: number;
  after?: number;
  limit: number;
}

/** Where one filter's rows come from. */
export interface Source {
  /** The `limit` attempts nearest to a `seq` on one side of it, or else the newest. */
  attempts(query: PageQuery, signal: AbortSignal): Promise<AttemptPage>;
  /** What has changed since a cursor, and goes on changing. */
  feed(cursor: number, signal: AbortSignal): AsyncIterable<FeedUpdate>;
}

export interface Page extends Stretch {
  /** Where the feed takes over from this page. */
  readonly cursor: number;
  readonly problems: number;
}

/** Before Infinity is the tail. */
export async function pageBefore(source: Source, seq: number, signal: AbortSignal): Promise<Page> {
  const query = { before: seq === Infinity ? undefined : seq, limit: PAGE_ROWS };
  const { attempts, more, cursor, problems } = await source.attempts(query, signal);
  const from = more ? (attempts[0]?.seq ?? 0) : 0;
  return { rows: attempts, from, to: seq - 1, cursor, problems };
}

export async function pageAfter(source: Source, seq: number, signal: AbortSignal): Promise<Page> {
  const query = { after: seq, limit: PAGE_ROWS };
  const { attempts, more, cursor, problems } = await source.attempts(query, signal);
  const to = more ? (attempts.at(-1)?.seq ?? seq) : Infinity;
  return { rows: attempts, from: seq + 1, to, cursor, problems };
}

export async function pageAround(source: Source, seq: number, signal: AbortSignal): Promise<Page> {
  const older = await pageBefore(source, seq + 1, signal);
  const newer = await pageAfter(source, seq, signal);
  // The feed must start from the page that was read first, or changes in between would be lost.
  return { ...older, ...join(older, newer, () => true) };
}
