// A private copy of the stockroom server, whose files a test saves as an editor would.

import {
  cpSync,
  mkdirSync,
  readFileSync,
  renameSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { dirname, join } from "node:path";
import {
  type Command,
  e2eFolder,
  nodeBinary,
  parseJsonLines,
  temporaryFolder,
} from "../../../harness/index.ts";
import type { Entry } from "../../../servers/stockroom/journal.ts";
import { startUpstream } from "../../edge/rig/index.ts";

/** A read-only call that fails until the stockroom is fixed. */
export const bulkQuote = { name: "quote", arguments: { item: "stapler", quantity: 12 } };

/** A read-only call that always works. */
export const smallQuote = { name: "quote", arguments: { item: "stapler", quantity: 1 } };

/** A call that is not read-only, and fails until the stockroom is fixed. */
export const bulkReservation = { ...bulkQuote, name: "reserve" };

/** What the bug makes Node say. */
export const BUG = "Cannot read properties of undefined";

export class Stockroom {
  readonly #parent = temporaryFolder();
  /** Holds the source, and nothing that the server writes. */
  readonly folder = join(this.#parent, "stockroom");
  readonly command: Command = [nodeBinary, join(this.folder, "main.ts")];

  constructor() {
    cpSync(join(e2eFolder, "servers/stockroom"), this.folder, { recursive: true });
    symlinkSync(join(e2eFolder, "node_modules"), join(this.#parent, "node_modules"));
    writeFileSync(join(this.#parent, "package.json"), '{ "type": "module" }');
    writeFileSync(join(this.#parent, "journal.jsonl"), "");
  }

  /** Replaces a file in one step, which a busy machine cannot turn into two saves. */
  save(file: string, text: string): void {
    const [draft, path] = [join(this.#parent, "draft"), join(this.folder, file)];
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(draft, text);
    renameSync(draft, path);
  }

  edit(file: string, before: string, after: string): void {
    const source = readFileSync(join(this.folder, file), "utf8");
    if (!source.includes(before)) throw new Error(`${file} does not have ${before}`);
    this.save(file, source.replace(before, after));
  }

  fix(): void {
    this.edit("prices.ts", "DISCOUNTS.bluk", "DISCOUNTS.bulk");
  }

  /** Saves a change that makes no difference to what the server does. */
  touch(): void {
    this.edit("prices.ts", "export function", "\nexport function");
  }

  addTool(name: string): void {
    const tool = `server.registerTool("${name}", {}, () => ({ content: [] }));`;
    this.edit("tools.ts", "return server;", `${tool} return server;`);
  }

  /** Keeps failing calls in flight until the returned function is called. */
  hold(): () => void {
    const file = join(this.#parent, "held");
    writeFileSync(file, "");
    return () => rmSync(file);
  }

  /** The process of each start, or of each call of a tool, oldest first. */
  pids(what: string): number[] {
    const journal = readFileSync(join(this.#parent, "journal.jsonl"), "utf8");
    const entries = parseJsonLines<Entry>(journal.slice(0, journal.lastIndexOf("\n") + 1));
    return entries.filter((entry) => entry.what === what).map(({ pid }) => pid);
  }

  /** How to serve HTTP on a port that is free now. `line` is for a shell in the source's folder. */
  async overHttp() {
    const { port, url, close } = await startUpstream();
    close();
    const command = [...this.command, "--port", `${port}`];
    return { port: `${port}`, url, command, line: `'${nodeBinary}' main.ts --port ${port}` };
  }
}
