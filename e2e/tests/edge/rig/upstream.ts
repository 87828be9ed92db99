// A loopback HTTP server that does exactly what a test tells it to, and keeps what it received.

import { once } from "node:events";
import * as http from "node:http";
import * as https from "node:https";
import type { AddressInfo } from "node:net";
import { buffer } from "node:stream/consumers";
import { onTestFinished } from "vitest";
import { waitFor } from "../../../harness/index.ts";
import { toolResult } from "./messages.ts";

/** A request that has arrived whole, and the means to answer it. */
export class Exchange {
  readonly request: http.IncomingMessage;
  readonly response: http.ServerResponse;
  readonly body: Buffer;
  /** The other side closed the connection before the answer was complete. */
  abandoned = false;

  constructor(request: http.IncomingMessage, response: http.ServerResponse, body: Buffer) {
    this.request = request;
    this.response = response;
    this.body = body;
    response.on("close", () => {
      this.abandoned = !response.writableEnded;
    });
  }

  answer(body: string | Buffer, status = 200, headers: http.OutgoingHttpHeaders = {}): void {
    this.response.writeHead(status, { "content-type": "application/json", ...headers }).end(body);
  }

  /** Sends the headers of an event stream, and nothing else yet. */
  stream(headers: http.OutgoingHttpHeaders = {}): http.ServerResponse {
    this.response.writeHead(200, { "content-type": "text/event-stream", ...headers });
    this.response.flushHeaders();
    return this.response;
  }
}

export type Behaviour = (exchange: Exchange) => void;

/** Leaves each request for the test to pick up with `next`. */
export const byHand: Behaviour = () => {};

/** Answers a request with a result, and anything else with an empty 202. */
export const obliging: Behaviour = (exchange) => {
  const id = exchange.body.toString().match(/^{"jsonrpc":"2.0","id":([^,]+),"method"/)?.[1];
  if (id === undefined) exchange.answer("", 202);
  else exchange.answer(toolResult(JSON.parse(id)));
};

export interface Upstream {
  port: number;
  host: string;
  origin: string;
  /** Its MCP endpoint. */
  url: string;
  received: Exchange[];
  /** The path and query of each request so far. */
  paths(): string[];
  /** The oldest exchange that this has not yet handed out. */
  next(): Promise<Exchange>;
  close(): void;
}

export async function startUpstream(
  behaviour = obliging,
  tls?: https.ServerOptions,
): Promise<Upstream> {
  const received: Exchange[] = [];
  const server = tls ? https.createServer(tls) : http.createServer();
  server.on("request", async (request, response) => {
    const body = await buffer(request).catch(() => undefined);
    if (!body) return;
    const exchange = new Exchange(request, response, body);
    received.push(exchange);
    behaviour(exchange);
  });
  // On a busy machine, an idle connection that this side closes could take a call with it.
  server.keepAliveTimeout = 0;
  await once(server.listen(0, "127.0.0.1"), "listening");
  const close = () => server.close().closeAllConnections();
  onTestFinished(close);

  const { port } = server.address() as AddressInfo;
  const host = `127.0.0.1:${port}`;
  const origin = `${tls ? "https" : "http"}://${host}`;
  let handedOut = 0;
  return {
    port,
    host,
    origin,
    url: `${origin}/mcp`,
    received,
    paths: () => received.map(({ request }) => request.url ?? ""),
    next: () => {
      const index = handedOut++;
      return waitFor("a request to reach the upstream", () => received[index]);
    },
    close,
  };
}
