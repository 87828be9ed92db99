// One connection carries all of a tunnel's calls, and yet none of them can hold up another.

import { once } from "node:events";
import { createServer, type IncomingMessage, request, type ServerResponse } from "node:http";
import type { Writable } from "node:stream";
import { buffer } from "node:stream/consumers";
import { onTestFinished } from "vitest";
import {
  begin,
  digest,
  echoStatus,
  expect,
  listenOnLoopback,
  obliging,
  openTunnel,
  Relay,
  relayBehindNginx,
  type Staple,
  test,
  toolResult,
  waitFor,
} from "./rig/index.ts";

const unlimited = { env: { STAPLE_TUNNEL_RATE: "100000" } };
const maxHeaderSize = 1 << 20;
const CHUNK = Buffer.from(`: ${"x".repeat(65_532)}\n\n`);

/** Writes as fast as the other side takes it, until it is told to finish. */
class Flood {
  chunks = 0;
  readonly #sink: Writable;

  constructor(sink: Writable) {
    this.#sink = sink;
    sink.on("drain", () => this.#write());
    this.#write();
  }

  /** Gives all that was written. */
  finish(): Buffer {
    this.#sink.removeAllListeners("drain").end();
    return Buffer.concat(Array(this.chunks).fill(CHUNK));
  }

  #write(): void {
    do this.chunks++;
    while (this.#sink.write(CHUNK));
  }
}

/** Makes quick calls until twenty in a row have passed while none of the floods moved. */
async function callUntilStalled(url: string, floods: Flood[]): Promise<void> {
  const written = () => floods.reduce((sum, { chunks }) => sum + chunks, 0);
  await waitFor("the floods to be held back", async () => {
    const before = written();
    for (let call = 0; call < 20; call++) expect(await echoStatus(url)).toBe(200);
    return written() === before;
  });
}

/** A tunnel to a server that answers quick calls, and leaves those with a query unread. */
async function openUnreadTunnel(developer: Staple) {
  const unread: [IncomingMessage, ServerResponse][] = [];
  const server = createServer({ maxHeaderSize }, async (request, response) => {
    if (request.url?.includes("?")) unread.push([request, response]);
    else await buffer(request).then(() => response.end(toolResult(1)));
  });
  const { mcp_url } = await developer.up(`${await listenOnLoopback(server)}/mcp`);
  return { url: mcp_url, arrival: () => waitFor("a request", () => unread.shift()) };
}

/** Starts a request whose body, and whose answer's, are the test's to move. */
function dial(url: string, method: string, headers = {}) {
  const sending = request(`${url}?by-hand`, { method, headers, maxHeaderSize, agent: false });
  onTestFinished(() => void sending.destroy());
  sending.on("error", () => {}).flushHeaders();
  const answer = new Promise<IncomingMessage>((resolve) => sending.on("response", resolve));
  return { sending, answer };
}

test("readers that have stalled hold up no call, and lose no byte", async () => {
  const relay = await relayBehindNginx(unlimited);
  const { url, arrival } = await openUnreadTunnel(relay.owner.developer());
  const readers = [];
  for (let count = 0; count < 4; count++) {
    const { sending, answer } = dial(url, "GET");
    sending.end();
    const [, response] = await arrival();
    const flood = new Flood(response.writeHead(200, { "content-type": "text/event-stream" }));
    readers.push({ flood, answer: (await answer).on("error", () => {}) });
  }

  await callUntilStalled(
    url,
    readers.map(({ flood }) => flood),
  );

  const [{ flood, answer }] = readers;
  expect(digest(flood.finish())).toBe(digest(await buffer(answer)));
});

test("a huge upload that the server is slow to read holds up no call", async () => {
  const relay = await relayBehindNginx(unlimited);
  const { url, arrival } = await openUnreadTunnel(relay.owner.developer());
  const { sending, answer } = dial(url, "POST");
  const flood = new Flood(sending);
  const [upload, response] = await arrival();

  await callUntilStalled(url, [flood]);

  const received = buffer(upload);
  while (flood.chunks * CHUNK.length < 32 << 20) await once(sending, "drain");
  expect(digest(flood.finish())).toBe(digest(await received));
  response.end();
  expect((await answer).statusCode).toBe(200);
});

test("300 streams are open at once, and calls pass beside them", async () => {
  const relay = await Relay.start(unlimited);
  const { upstream, url } = await openTunnel(relay.owner.developer(), (exchange) =>
    exchange.request.method === "GET" ? exchange.stream() : obliging(exchange),
  );
  const streams = Array.from({ length: 300 }, () => begin(url));
  await Promise.all(streams.map((stream) => stream.headersArrive()));

  expect(await echoStatus(url)).toBe(200);

  for (const { response } of upstream.received.slice(0, 300)) response.end(": the end\n\n");
  await Promise.all(streams.map(({ ended }) => ended));
  expect(new Set(streams.map(({ text }) => text))).toEqual(new Set([": the end\n\n"]));
});

test("48 kB of headers pass, both ways", async ({ developer }) => {
  const { url, arrival } = await openUnreadTunnel(developer);
  const large = { "x-large": "0123456789ab".repeat(4_000) };

  const { sending, answer } = dial(url, "GET", large);
  sending.end();
  const [{ headers }, response] = await arrival();
  response.writeHead(200, large).end();

  expect(headers).toMatchObject(large);
  expect((await answer).headers).toMatchObject(large);
});
