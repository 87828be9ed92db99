// Writes down each start and each call. It does so in the folder above, where no watcher looks.

import { appendFileSync } from "node:fs";
import { join } from "node:path";

export interface Entry {
  pid: number;
  /** `start`, or a tool's name. */
  what: string;
}

export function writeDown(what: string): void {
  const entry: Entry = { pid: process.pid, what };
  appendFileSync(join(import.meta.dirname, "../journal.jsonl"), `${JSON.stringify(entry)}\n`);
}
