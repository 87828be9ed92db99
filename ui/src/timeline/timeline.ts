// The row store: a bounded stretch of one session that follows the live feed and pages on demand.

import { parseAttemptId } from "../api/attempt-id";
import { Unreachable } from "../api/failure";
import type { Attempt } from "../api/model";
import { type Filter, isListed } from "./filter";
import { type Page, pageAfter, pageAround, pageBefore, type Source } from "./paging";
import { hasNewer, hasOlder, holds, join, type Stretch, trim, upsert } from "./stretch";

export const CAPACITY = 5000;
const FIRST_RETRY_MS = 250;
const SLOWEST_RETRY_MS = 3000;

export interface TimelineState {
  /** Null until the first rows have loaded. */
  readonly stretch: Stretch | null;
  readonly problems: number | null;
  /** Why the rows are not live. The timeline is already trying again. */
  readonly connectionError: Error | null;
  readonly paging: boolean;
  /** Why the last page did not load. Cleared by asking again, or by reconnecting. */
  readonly pagingError: Error | null;
  /** The id of a row that was asked for, but which the session or the filter does not have. */
  readonly missing: string | null;
}

export class Timeline {
  #state: TimelineState = {
    stretch: null,
    problems: null,
    connectionError: null,
    paging: false,
    pagingError: null,
    missing: null,
  };
  readonly #source: Source;
  readonly #filter: Filter;
  readonly #listeners = new Set<() => void>();
  #connection: AbortController | null = null;
  /** Null when the rows must be loaded afresh, around `#loadAround`. */
  #cursor: number | null = null;
  #loadAround = Infinity;
  #reading = Infinity;
  #open: string | null = null;
  /** What the feed said while a page was on its way, which may be newer than that page. */
  #changedWhilePaging: Attempt[] | null = null;

  constructor(source: Source, filter: Filter) {
    this.#source = source;
    this.#filter = filter;
  }

  get state(): TimelineState {
    return this.#state;
  }

  subscribe(listener: () => void): () => void {
    this.#listeners.add(listener);
    return () => this.#listeners.delete(listener);
  }

  /** Goes live, from wherever the last connection left off, and stays so until `disconnect`. */
  connect(): void {
    this.disconnect();
    this.#connection = new AbortController();
    void this.#stayConnected(this.#connection.signal);
  }

  disconnect(): void {
    this.#connection?.abort();
    this.#connection = null;
    this.#changedWhilePaging = null;
    this.#update({ paging: false });
  }

  /** Says which `seq` the user is at, or Infinity for the tail. Rows far from it are let go first. */
  readAt(seq: number): void {
    this.#reading = seq;
  }

  /** Says which row is open, and loads it if it is not held. */
  open(id: string | null): void {
    this.#open = id;
    this.#update({ missing: null });
    const { stretch } = this.#state;
    if (id !== null && !(stretch && holds(stretch, id))) {
      this.#reload(parseAttemptId(id)?.seq ?? Infinity);
    }
  }

  jumpToLatest(): void {
    const { stretch } = this.#state;
    if (stretch && hasNewer(stretch)) {
      this.#reload(Infinity);
    }
  }

  async loadOlder(): Promise<void> {
    const { stretch } = this.#state;
    if (stretch && hasOlder(stretch)) {
      await this.#extend((signal) => pageBefore(this.#source, stretch.from, signal));
    }
  }

  async loadNewer(): Promise<void> {
    const { stretch } = this.#state;
    if (stretch && hasNewer(stretch)) {
      await this.#extend((signal) => pageAfter(this.#source, stretch.to, signal));
    }
  }

  /** Replays are held under any filter, because the open row shows its own. */
  readonly #wanted = (attempt: Attempt): boolean =>
    isListed(attempt, this.#filter) ||
    attempt.id === this.#open ||
    (attempt.replay_of !== null && !attempt.supporting);

  #reload(around: number): void {
    this.#cursor = null;
    this.#loadAround = around;
    this.#reading = around;
    if (this.#connection) {
      this.connect();
    }
  }

  async #stayConnected(signal: AbortSignal): Promise<void> {
    let delay = FIRST_RETRY_MS;
    while (!signal.aborted) {
      try {
        const cursor = this.#cursor ?? (await this.#load(signal));
        for await (const update of this.#source.feed(cursor, signal)) {
          signal.throwIfAborted();
          if (update.behind) {
            return this.#reload(this.#reading);
          }
          delay = FIRST_RETRY_MS;
          this.#cursor = update.cursor;
          this.#receive(update.attempts, update.problems);
        }
        throw new Unreachable();
      } catch (error) {
        if (!signal.aborted) {
          this.#update({ connectionError: error as Error });
          await new Promise((resolve) => setTimeout(resolve, delay));
          delay = Math.min(delay * 2, SLOWEST_RETRY_MS);
        }
      }
    }
  }

  /** Replaces the rows, and returns the cursor at which the feed takes over. */
  async #load(signal: AbortSignal): Promise<number> {
    const around = this.#loadAround;
    const read = around === Infinity ? pageBefore : pageAround;
    const { rows, from, to, cursor, problems } = await read(this.#source, around, signal);
    signal.throwIfAborted();
    const stretch = { rows: rows.filter(this.#wanted), from, to };
    const open = this.#open;
    const sought = open !== null && parseAttemptId(open)?.seq === around;
    const missing = sought && !holds(stretch, open) ? open : null;
    this.#cursor = cursor;
    this.#update({ stretch, problems, missing, pagingError: null });
    return cursor;
  }

  #receive(attempts: Attempt[], problems: number): void {
    const { stretch, connectionError, missing } = this.#state;
    if (connectionError) {
      this.#update({ connectionError: null, pagingError: null });
    }
    if (attempts.some(({ id }) => id === missing)) {
      this.#update({ missing: null });
    }
    this.#changedWhilePaging?.push(...attempts);
    this.#update({ stretch: stretch && this.#settle(stretch, attempts), problems });
  }

  async #extend(read: (signal: AbortSignal) => Promise<Page>): Promise<void> {
    const signal = this.#connection?.signal;
    if (!signal || this.#cursor === null || this.#state.paging) {
      return;
    }
    const changed: Attempt[] = [];
    this.#changedWhilePaging = changed;
    this.#update({ paging: true, pagingError: null });
    const page = await read(signal).catch((error: Error) => error);
    if (signal.aborted) {
      return;
    }
    this.#changedWhilePaging = null;
    const { stretch } = this.#state;
    if (page instanceof Error) {
      this.#update({ paging: false, pagingError: page });
    } else {
      const joined = stretch && this.#settle(join(stretch, page, this.#wanted), changed);
      this.#update({ paging: false, stretch: joined });
    }
  }

  #settle(stretch: Stretch, changed: Attempt[]): Stretch {
    return trim(upsert(stretch, changed, this.#wanted), CAPACITY, this.#reading);
  }

  #update(changes: Partial<TimelineState>): void {
    const keys = Object.keys(changes) as (keyof TimelineState)[];
    if (keys.some((key) => changes[key] !== this.#state[key])) {
      this.#state = { ...this.#state, ...changes };
      for (const listener of this.#listeners) {
        listener();
      }
    }
  }
}
