// A loopback HTTP listener whose requests and responses are plain values, which a fault can alter.

import { once } from "node:events";
import { createServer, type IncomingHttpHeaders, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";
import { type Message, parse } from "./messages.ts";
import type { Fault } from "./setup.ts";

export interface Incoming {
  method: string;
  /** On the listener's own origin, whatever the Host header says. */
  url: URL;
  headers: IncomingHttpHeaders;
  body: string;
  /** The body, if it is one message. */
  message?: Message;
}

export interface Event {
  id?: string;
  event?: string;
  /** Sent as JSON, unless it is a string. */
  data: unknown;
}

export interface Outgoing {
  status: number;
  /** One that is `undefined` is left out. */
  headers?: Record<string, string | undefined>;
  /** Sent as JSON, unless it is a string. */
  body?: unknown;
  events?: Event[];
  /** Takes over once the events are written. Without it, the response ends there. */
  hold?(response: ServerResponse): void;
}

export interface Listener {
  origin: string;
  received: Incoming[];
  close(): void;
}

/** In place of a response, for a request that is never answered. */
export const SILENCE: Outgoing = { status: 0 };

const KEEP_ALIVE_MS = 100;

export function json(body: unknown, status = 200): Outgoing {
  return { status, headers: { "content-type": "application/json" }, body };
}

export function stream(events: Event[], hold?: Outgoing["hold"]): Outgoing {
  const headers = { "content-type": "text/event-stream", "x-accel-buffering": "no" };
  return { status: 200, headers, events, hold };
}

export function withHeaders(outgoing: Outgoing, headers: Outgoing["headers"]): Outgoing {
  return { ...outgoing, headers: { ...outgoing.headers, ...headers } };
}

export function keepAlive(response: ServerResponse): void {
  const timer = setInterval(() => response.write(":\n\n"), KEEP_ALIVE_MS);
  response.on("close", () => clearInterval(timer));
}

const serialise = (data: unknown) => (typeof data === "string" ? data : JSON.stringify(data));

export function frame({ id, event, data }: Event): string {
  const fields = Object.entries({ id, event, data: serialise(data) });
  const lines = fields.filter(([, value]) => value !== undefined);
  return `${lines.map((field) => field.join(": ")).join("\n")}\n\n`;
}

export async function listen(
  serve: (request: Incoming) => Outgoing,
  fault: Fault,
  port = 0,
): Promise<Listener> {
  // Closing idle connections would race with a client that is about to reuse one.
  const server = createServer({ keepAliveTimeout: 0 });
  await once(server.listen(port, "127.0.0.1"), "listening");
  const origin = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  const received: Incoming[] = [];
  server.on("request", async (raw, response) => {
    const body = await text(raw).catch(() => undefined);
    if (body === undefined) return;
    const [parsed, url] = [parse(body), new URL(origin + raw.url)];
    const message = Array.isArray(parsed) ? undefined : parsed;
    const request = { method: raw.method ?? "", url, headers: raw.headers, body, message };
    received.push(request);
    const correct = (changes?: Partial<Incoming>) => serve({ ...request, ...changes });
    send(fault.http?.(request, correct) ?? correct(), response);
  });
  return { origin, received, close: () => server.close().closeAllConnections() };
}

function send(outgoing: Outgoing, response: ServerResponse): void {
  if (outgoing === SILENCE) return;
  const headers = Object.entries(outgoing.headers ?? {}).filter(([, value]) => value !== undefined);
  response.writeHead(outgoing.status, Object.fromEntries(headers));
  const body = outgoing.events?.map(frame).join("") ?? serialise(outgoing.body);
  if (!outgoing.hold) return void response.end(body);
  response.flushHeaders();
  if (body) response.write(body);
  outgoing.hold(response);
}
