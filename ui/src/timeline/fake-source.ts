// An in-memory session for the row store's tests, which pages and feeds as the API does.

import { Unreachable } from "../api/failure";
import type { Attempt, AttemptPage, FeedUpdate, SessionCounts } from "../api/model";
import type { Filter } from "./filter";
import type { PageQuery, Source } from "./paging";

export class FakeSource implements Source {
  /** The most changes that one feed update carries before it says `behind`. */
  backlog = Infinity;
  /** The most rows that one page looks through, as a search does in its fixed time. */
  reach = Infinity;
  pagesRead = 0;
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
    const blank = { id, seq, part: 0, problem: false, background: false, replay_of: null };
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

  async attempts({ before, after, limit }: PageQuery): Promise<AttemptPage> {
    this.#failIfStopped();
    this.pagesRead++;
    const all = this.#inOrder();
    const ahead =
      after === undefined
        ? all.filter(({ seq }) => seq < (before ?? Infinity)).reverse()
        : all.filter(({ seq }) => seq > after);
    const found = ahead.slice(0, this.reach).filter(this.#matches).slice(0, limit);
    const last = found.length === limit ? found.at(-1) : ahead.slice(0, this.reach).at(-1);
    const unread = last ? ahead.length - 1 - ahead.indexOf(last) : 0;
    const page = {
      attempts: after === undefined ? found.reverse() : found,
      more: unread > 0,
      next: last && unread > 0 ? last.seq : null,
      progress: unread > 0 ? 1 - unread / all.length : 1,
      ...this.#now(),
    };
    await this.delivery;
    return page;
  }

  async attemptsAt(seq: number): Promise<Attempt[]> {
    return this.#inOrder().filter((attempt) => attempt.seq === seq);
  }

  async *feed(after: number, signal: AbortSignal): AsyncGenerator<FeedUpdate> {
    let cursor = after;
    while (!signal.aborted) {
      this.#failIfStopped();
      const woken = new Promise<void>((wake) => this.#wakeFeeds.push(wake));
      const changes = this.#changes.slice(cursor);
      const behind = changes.length > this.backlog;
      const changed = behind ? [] : [...new Map(changes.map((row) => [row.id, row])).values()];
      const removed = changed.filter((row) => !this.#matches(row)).map(({ id }) => id);
      cursor = this.#changes.length;
      yield { attempts: changed.filter(this.#matches), removed, behind, ...this.#now() };
      await woken;
    }
  }

  readonly #matches = ({ problem, outcome }: Attempt): boolean =>
    (problem || !this.#filter.problems) && outcome === (this.#filter.outcome ?? outcome);

  #inOrder(): Attempt[] {
    return [...this.#latest.values()].sort((a, b) => a.seq - b.seq || a.part - b.part);
  }

  #now(): { cursor: number; problems: number; counts: SessionCounts } {
    const problems = [...this.#latest.values()].filter(({ problem }) => problem).length;
    const cursor = this.#changes.length;
    const ofProblems = { open_problems: problems, problems_revision: cursor };
    const counts = { rows: this.#latest.size, server_down: false, ...ofProblems };
    return { cursor, problems, counts };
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
