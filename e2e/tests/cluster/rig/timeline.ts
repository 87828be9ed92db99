// Reads a session through the API of one node: by pages, and by its feed.

import { onTestFinished } from "vitest";
import { callEvents } from "../../../clients/call-events.ts";
import type { Account, Row, StapleNode } from "../../../harness/index.ts";

export type Reader = Pick<Account, "call" | "json">;

/** Reads through a node that is not a relay's. */
export function readerAt(node: StapleNode): Reader {
  const call: Reader["call"] = (method, path, _body, init) =>
    node.api(`/api/v1${path}`, { method, ...init });
  return { call, json: async (method, path) => (await call(method, path)).json() };
}

export interface Update {
  attempts: (Row & { seq: number })[];
  cursor: number;
  behind: boolean;
}

export interface Page extends Omit<Update, "behind"> {
  next: number | null;
}

export function pageAfter(reader: Reader, session: string, seq: number, query = "") {
  return reader.json<Page>("GET", `/sessions/${session}/attempts?after=${seq}&${query}`);
}

/** Every row, oldest first. */
export async function rowsOf(reader: Reader, session: string, query = "limit=500") {
  const rows: Row[] = [];
  for (let after: number | null = 0; after !== null; ) {
    const page: Page = await pageAfter(reader, session, after, query);
    rows.push(...page.attempts);
    after = page.next;
  }
  return rows;
}

export function greenTools(rows: Row[]): string[] {
  return rows.flatMap(({ outcome, tool }) => (outcome === "ok" && tool ? [tool] : []));
}

/** Those of these tools that have no green row. */
export async function unrecorded(reader: Reader, session: string, tools: string[]) {
  const green = new Set(greenTools(await rowsOf(reader, session)));
  return tools.filter((tool) => !green.has(tool));
}

/** A feed that is being read, as a page reads it. */
export class Follower {
  /** The latest version of each row. */
  readonly rows = new Map<string, Row>();
  cursor = 0;
  /** Settles when the feed is over, whoever ended it. */
  ended!: Promise<void>;
  #leaving = new AbortController();
  readonly #session: string;

  static async open(reader: Reader, session: string): Promise<Follower> {
    const follower = new Follower(session);
    await follower.#connect(reader);
    return follower;
  }

  private constructor(session: string) {
    this.#session = session;
    onTestFinished(() => this.#leaving.abort());
  }

  /** The tools of the green rows so far. */
  get tools(): string[] {
    return greenTools([...this.rows.values()]);
  }

  /** Hangs up, and goes on from the same cursor with another node. */
  async moveTo(reader: Reader): Promise<void> {
    this.#leaving.abort();
    await this.ended;
    this.#leaving = new AbortController();
    await this.#connect(reader);
  }

  async #connect(reader: Reader): Promise<void> {
    const path = `/sessions/${this.#session}/feed?after=${this.cursor}`;
    const response = await reader.call("GET", path, undefined, { signal: this.#leaving.signal });
    if (!response.ok) throw new Error(`The feed drew ${response.status}: ${await response.text()}`);
    this.ended = this.#read(response).catch(() => {});
  }

  async #read(response: Response): Promise<void> {
    for await (const update of callEvents(response) as AsyncGenerator<unknown>) {
      const { attempts, cursor } = update as Update;
      for (const row of attempts) this.rows.set(row.id, row);
      this.cursor = cursor;
    }
  }
}
