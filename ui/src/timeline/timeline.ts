// The row store: a bounded stretch of one session that follows the live feed and pages on demand.

import { parseAttemptId } from "../api/attempt-id";
import { Unreachable } from "../api/failure";
import type { Attempt, FeedUpdate } from "../api/model";
import { type Filter, isListed, isSearch } from "./filter";
import {
  type Counts,
  countsIn,
  PAGE_ROWS,
  type Page,
  pageAfter,
  pageAround,
  pageBefore,
  type Source,
} from "./paging";
import { hasNewer, hasOlder, holds, join, remove, type Stretch, trim, upsert } from "./stretch";

export const CAPACITY = 5000;
const FIRST_RETRY_MS = 250;
const SLOWEST_RETRY_MS = 3000;

export interface TimelineState {
  /** Null until the first rows have loaded. */
  readonly stretch: Stretch | null;
  readonly counts: Counts | null;
  /** How many rows the feed has added to the end of the session, held or not. */
  readonly arrivals: number;
  /** How often the feed skipped rows that `arrivals` could not count. */
  readonly skips: number;
  /** Grows whenever the feed brings a replay of the open row, or may have skipped one. */
  readonly replayUpdates: number;
  /** How much of the session a search has looked through, from 0 to 1. */
  readonly progress: number;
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
    counts: null,
    arrivals: 0,
    skips: 0,
    replayUpdates: 0,
    progress: 0,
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
  /** The open row has stopped matching the filter, and is held only until it closes. */
  #lingering = false;
  #newestSeq = 0;
  #fellBehind = false;
  #beyond = { older: 0, newer: 0 };
  /** What the feed said while a page was on its way, which may be newer than that page. */
  #changedWhilePaging: FeedUpdate[] | null = null;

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
    this.#update({ paging: false, pagingError: null });
  }

  /**
   * Says which `seq` the user is at, or Infinity for the tail. Rows far from there are evicted
   * first.
   */
  readAt(seq: number): void {
    this.#reading = seq;
  }

  /** Says which row is open, and loads it if it is not held. */
  open(id: string | null): void {
    let { stretch } = this.#state;
    if (stretch && this.#lingering && this.#open !== null && this.#open !== id) {
      stretch = remove(stretch, [this.#open]);
      this.#lingering = false;
    }
    this.#open = id;
    this.#update({ stretch, missing: null });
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

  readonly #wanted = (attempt: Attempt): boolean =>
    isListed(attempt, this.#filter) || attempt.id === this.#open;

  readonly #isArrival = (row: Attempt): boolean =>
    row.seq > this.#newestSeq && isListed(row, this.#filter);

  /** A search goes on by itself until it has a page of matches. Scrolling takes it further. */
  #searchOn(): void {
    const { stretch, pagingError } = this.#state;
    if (isSearch(this.#filter) && stretch && stretch.rows.length < PAGE_ROWS && !pagingError) {
      void (hasOlder(stretch) ? this.loadOlder() : this.loadNewer());
    }
  }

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
            this.#fellBehind = true;
            return this.#reload(this.#reading);
          }
          delay = FIRST_RETRY_MS;
          this.#receive(update);
          this.#searchOn();
          await this.#refreshLingering(update, signal);
          signal.throwIfAborted();
          this.#cursor = update.cursor;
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
    const page = await read(this.#source, around, signal);
    signal.throwIfAborted();
    const { rows, from, to, cursor, counts } = page;
    const stretch = { rows: rows.filter(this.#wanted), from, to };
    const open = this.#open;
    const sought = open !== null && parseAttemptId(open)?.seq === around;
    const missing = sought && !holds(stretch, open) ? open : null;
    if (this.#fellBehind) {
      this.#countSkipped(stretch);
    }
    this.#cursor = cursor;
    this.#lingering = false;
    this.#newestSeq = hasNewer(stretch) ? cursor : (rows.at(-1)?.seq ?? 0);
    this.#beyond = { older: 0, newer: 0 };
    this.#update({ stretch, counts, missing, progress: this.#cover(page), pagingError: null });
    // The feed takes over from this page, and so will not bring the replays that came before it.
    this.#countReplayUpdate();
    return cursor;
  }

  /**
   * Counts the new rows after the feed skipped ahead. Only the rows that were then loaded are
   * known.
   */
  #countSkipped(stretch: Stretch): void {
    const { arrivals, skips } = this.#state;
    const found = stretch.rows.filter(this.#isArrival).length;
    const hasAll = !hasNewer(stretch) && stretch.from <= this.#newestSeq + 1;
    this.#fellBehind = false;
    this.#update({ arrivals: arrivals + found, skips: hasAll ? skips : skips + 1 });
  }

  #receive(update: FeedUpdate): void {
    const { attempts } = update;
    const { stretch, connectionError, missing } = this.#state;
    if (connectionError) {
      this.#update({ connectionError: null, pagingError: null });
    }
    if (attempts.some(({ id }) => id === missing)) {
      this.#update({ missing: null });
    }
    if (this.#open !== null && attempts.some(({ replay_of }) => replay_of === this.#open)) {
      this.#countReplayUpdate();
    }
    const added = attempts.filter(this.#isArrival);
    this.#newestSeq = Math.max(this.#newestSeq, ...added.map(({ seq }) => seq));
    this.#changedWhilePaging?.push(update);
    this.#update({
      stretch: stretch && this.#settle(stretch, [update]),
      counts: countsIn(update),
      arrivals: this.#state.arrivals + added.length,
    });
  }

  #countReplayUpdate(): void {
    this.#update({ replayUpdates: this.#state.replayUpdates + 1 });
  }

  /**
   * The feed gives only the id of a row that has stopped matching, so the open row is read
   * separately.
   */
  async #refreshLingering({ attempts, removed }: FeedUpdate, signal: AbortSignal): Promise<void> {
    const open = this.#state.stretch?.rows.find(({ id }) => id === this.#open);
    if (open && removed.includes(open.id)) {
      this.#lingering = true;
      const current = await this.#source.attemptsAt(open.seq, signal);
      const { stretch } = this.#state;
      this.#update({ stretch: stretch && upsert(stretch, current, () => false) });
    } else if (attempts.some(({ id }) => id === this.#open)) {
      this.#lingering = false;
    }
  }

  async #extend(read: (signal: AbortSignal) => Promise<Page>): Promise<void> {
    const signal = this.#connection?.signal;
    if (!signal || this.#cursor === null || this.#state.paging) {
      return;
    }
    const changed: FeedUpdate[] = [];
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
      this.#update({ paging: false, stretch: joined, progress: this.#cover(page) });
      this.#searchOn();
    }
  }

  /** Notes how far a page reached, and returns how much of the session has now been read. */
  #cover({ beyond }: Page): number {
    this.#beyond = { ...this.#beyond, ...beyond };
    return Math.max(0, 1 - this.#beyond.older - this.#beyond.newer);
  }

  #settle(stretch: Stretch, updates: FeedUpdate[]): Stretch {
    let settled = stretch;
    for (const { attempts, removed } of updates) {
      const gone = removed.filter((id) => id !== this.#open);
      settled = remove(upsert(settled, attempts, this.#wanted), gone);
    }
    return trim(settled, CAPACITY, this.#reading);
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
