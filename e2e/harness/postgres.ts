// A PostgreSQL server that belongs to one test, which may therefore take it away.

import { join } from "node:path";
import { temporaryFolder } from "./folder.ts";
import { e2eFolder } from "./paths.ts";
import { Program } from "./program.ts";

export class Postgres {
  /** Of an empty database, as its superuser. */
  url = "";
  readonly #program = new Program([join(e2eFolder, "../scripts/postgres"), temporaryFolder()]);
  #answers = 0;

  static async start(): Promise<Postgres> {
    const postgres = new Postgres();
    postgres.url = await postgres.#answer();
    return postgres;
  }

  /** `crash` ends it at once, so that `start` has to recover. The URL stays the same. */
  async order(order: "stop" | "crash" | "start"): Promise<void> {
    this.#program.child.stdin.write(`${order}\n`);
    await this.#answer();
  }

  async #answer(): Promise<string> {
    const [, line] = await this.#program.printed(new RegExp(`^(?:(.*)\n){${++this.#answers}}`));
    return line;
  }
}
