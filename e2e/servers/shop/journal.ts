// Writes down each message as it arrived, so that a test can see what the server saw.

import { appendFileSync } from "node:fs";
import type { IncomingHttpHeaders } from "node:http";
import { join } from "node:path";

export interface Received {
  pid: number;
  body: string;
  /** The path and query; empty over stdio. */
  url: string;
  headers: IncomingHttpHeaders;
}

export function writeDown(body: string, url = "", headers: IncomingHttpHeaders = {}): void {
  const received: Received = { pid: process.pid, body, url, headers };
  appendFileSync(join(import.meta.dirname, "journal.jsonl"), `${JSON.stringify(received)}\n`);
}
