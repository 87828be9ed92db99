// Writes the export of a long session, in which one client calls a few tools over and over.

import { createWriteStream } from "node:fs";
import { pipeline } from "node:stream/promises";

const TOOLS = ["place_order", "get_price", "list_menu", "refund"];
const FAILS_EVERY = 100;
const MICROSECONDS_PER_EVENT = 500;
const BEGAN = Date.UTC(2026, 0, 1);

/** Text that is only in the answers to two calls: one near the end, and the very first. */
export const NEEDLE = "left-handed stapler";

/** The `seq` of the attempt with this index, which has two events like every other. */
export const seqOf = (index: number) => 2 * index + 1;

export function writeLongSession(file: string, attempts: number): Promise<void> {
  return pipeline(lines(attempts), createWriteStream(file));
}

function* lines(attempts: number): Generator<string> {
  const created_at = new Date(BEGAN).toISOString();
  const session = { session: "long", name: "long", created_at, events: 2 * attempts };
  yield `${JSON.stringify({ format: "staple", version: 1, ...session })}\n`;
  for (let id = 0; id < attempts; id++) {
    const item = id === 0 || id === Math.floor(attempts * 0.99) ? NEEDLE : "stapler";
    const params = { name: TOOLS[id % TOOLS.length], arguments: { order: id, quantity: 3 } };
    const result = {
      content: [{ type: "text", text: `Order ${id} is for 3 of ${item}` }],
      isError: id % FAILS_EVERY === FAILS_EVERY - 1,
    };
    const request = { direction: "to_server", http_method: "POST", path: "/mcp" };
    const answer = { direction: "to_client", status: 200 };
    yield event(seqOf(id), id, request, { method: "tools/call", params }) +
      event(seqOf(id) + 1, id, answer, { result });
  }
}

function event(seq: number, id: number, half: object, message: object): string {
  const offset_us = seq * MICROSECONDS_PER_EVENT;
  const fields = {
    seq,
    time: new Date(BEGAN + offset_us / 1000).toISOString(),
    kind: "message",
    run: "longrun1",
    offset_us,
    origin: "agent",
    exchange: id + 1,
    headers: [["content-type", "application/json"]],
    body: JSON.stringify({ jsonrpc: "2.0", id, ...message }),
    ...half,
  };
  return `${JSON.stringify(fields)}\n`;
}
