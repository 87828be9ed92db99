// An in-memory session for the row store's tests, which pages and feeds as the API does.

import { Unreachable } from "../api/failure";
import type { Attempt, AttemptPage, FeedUpdate } from "../api/model";
import type { Filter } from "./filter";
import type { PageQuery, Source } from "./paging";

export class FakeSource implements Source {
  /** The most changes that one feed update carries before it says `behind`. */
  backlog = Infinity;
  /** A page is read at once, but delivered only when this settles. */
  delivery: Promise<void> = Promise.resolve();
  readonly #filter: Filter;
  readonly #latest = new Map<string, Attempt>();
  readonly #changes: Attempt[] = [];
  #running = true;
  #wakeFeeds: (() => void)[] = [];

  constructor(filter: Filter) {
    this.#filter = filter;
  }

  /** Adds the attempt at `seq`, or changes it. */
  write(seq: number, fields: Partial<Attempt> = {}): void {
    const id = fields.part ? `s-${seq}.${fields.part}` : `s-${seq}`;
    const blank = { id, seq, part: 0, problem: false, supporting: false, replay_of: null };
    const revision = this.#changes.length + 1;
    const attempt = { ...blank, ...this.#latest.get(id), ...fields, revision } as Attempt;
    this.#latest.set(id, attempt);
    this.#changes.push(attempt);
    this.#wake();
  }

  setRunning(running: boolean): void {
    this.#running = running;
    this.#wake();
  }

  async attempts({ before = Infinity, after, limit }: PageQuery): Promise<AttemptPage> {
    this.#failIfStopped();
    const matches = [...this.#latest.values()]
      .filter(({ seq }) => seq > (after ?? 0) && seq < before)
      .filter(({ problem }) => problem || this.#filter === "all")
      .sort((a, b) => a.seq - b.seq || a.part - b.part);
    const attempts = after === undefined ? matches.slice(-limit) : matches.slice(0, limit);
    const page = { attempts, more: matches.length > limit, ...this.#now() };
    await this.delivery;
    return page;
  }

  async *feed(after: number, signal: AbortSignal): AsyncGenerator<FeedUpdate> {
    let cursor = after;
    while (!signal.aborted) {
      this.#failIfStopped();
      const woken = new Promise<void>((wake) => this.#wakeFeeds.push(wake));
      const attempts = this.#changes.slice(cursor);
      const behind = attempts.length > this.backlog;
      cursor = this.#changes.length;
      yield { attempts: behind ? [] : attempts, behind, ...this.#now() };
      await woken;
    }
  }

  #now(): { cursor: number; problems: number } {
    const problems = [...this.#latest.values()].filter(({ problem }) => problem).length;
    return { cursor: this.#changes.length, problems };
  }

  #failIfStopped(): void {
    if (!this.#running) {
      throw new Unreachable();
    }
  }

  #wake(): void {
    for (const wake of this.#wakeFeeds.splice(0)) {
      wake();
    }
  }
}
