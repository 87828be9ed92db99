// A private copy of the shop server, which a test may edit, restart and question.

import { appendFileSync, cpSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Received } from "../servers/shop/journal.ts";
import { temporaryFolder } from "./folder.ts";
import { parseJsonLines } from "./json-lines.ts";
import { e2eFolder, nodeBinary } from "./paths.ts";
import { type HttpTransport, type Peer, startPeer } from "./peers.ts";
import { type Command, Program } from "./program.ts";

/** Arguments of `place_order` that fail until the shop is fixed. */
export const bulkOrder = { item: "stapler", quantity: 12 };

/** Arguments of `place_order` that always work. */
export const smallOrder = { item: "stapler", quantity: 1 };

export class Shop {
  readonly folder = temporaryFolder();
  /** Serves both eras over stdio. */
  readonly command: Command = [nodeBinary, join(this.folder, "main.ts")];

  constructor() {
    cpSync(join(e2eFolder, "servers/shop"), this.folder, { recursive: true });
    symlinkSync(join(e2eFolder, "node_modules"), join(this.folder, "node_modules"));
    writeFileSync(join(this.folder, "package.json"), '{ "type": "module" }');
    writeFileSync(join(this.folder, "journal.jsonl"), "");
  }

  /** Serves Streamable HTTP (both eras) or HTTP+SSE. With `tokens`, one must be presented. */
  listen(transport: HttpTransport = "http", tokens: string[] = []): Promise<Peer> {
    const flags = tokens.flatMap((token) => ["--token", token]);
    const path = transport === "http" ? "/mcp" : "/sse";
    return startPeer(path, (port) => new Program([...this.command, "--port", port, ...flags]));
  }

  /** Corrects the source of `place_order`. A process that already runs keeps the bug. */
  fix(): void {
    const file = join(this.folder, "orders.ts");
    writeFileSync(file, readFileSync(file, "utf8").replace("DISCOUNTS.bluk", "DISCOUNTS.bulk"));
  }

  /** Edits the source so that the next process throws `message` as it starts. */
  sabotage(message: string): void {
    appendFileSync(join(this.folder, "orders.ts"), `throw new Error(${JSON.stringify(message)});`);
  }

  /** Lets every `await_delivery` call return. */
  deliver(): void {
    appendFileSync(join(this.folder, "delivered"), "");
  }

  /** Every message that any process of this shop has received, oldest first. */
  received(method?: string): Received[] {
    const journal = readFileSync(join(this.folder, "journal.jsonl"), "utf8");
    const wholeLines = journal.slice(0, journal.lastIndexOf("\n") + 1);
    return parseJsonLines<Received>(wholeLines).filter(
      ({ body }) => method === undefined || JSON.parse(body).method === method,
    );
  }
}
