// An HTTP client that sends paths and headers as they are written, and decodes nothing.

import * as http from "node:http";
import { onTestFinished } from "vitest";
import { waitFor } from "../../../harness/index.ts";

export interface Sending {
  method?: string;
  /** In place of the URL's own path, and not normalised. */
  path?: string;
  headers?: http.OutgoingHttpHeaders;
  /** A list goes as chunks, with no length. */
  body?: string | Buffer | Buffer[];
}

/** An exchange as the agent sees it. Its fields fill as the answer arrives. */
export class Reply {
  status?: number;
  headers: http.IncomingHttpHeaders = {};
  /** Settles when nothing more can arrive. */
  readonly ended: Promise<"complete" | "broken">;
  readonly #chunks: Buffer[] = [];
  readonly #request: http.ClientRequest;

  constructor(request: http.ClientRequest) {
    this.#request = request;
    this.ended = new Promise((resolve) => {
      request.on("error", () => resolve("broken"));
      request.on("response", (response) => {
        this.status = response.statusCode;
        this.headers = response.headers;
        response.on("data", (chunk) => this.#chunks.push(chunk));
        response.on("close", () => resolve(response.complete ? "complete" : "broken"));
      });
    });
  }

  get bytes(): Buffer {
    return Buffer.concat(this.#chunks);
  }

  get text(): string {
    return this.bytes.toString();
  }

  /** The JSON-RPC messages, whether they came as JSON or in an event stream. */
  get messages() {
    const events = [...this.text.matchAll(/^data: ?(.+)$/gm)].map(([, data]) => data);
    return (events.length > 0 ? events : [this.text]).map((text) => JSON.parse(text));
  }

  /** The last of the messages. */
  get message() {
    return this.messages.at(-1);
  }

  async headersArrive(): Promise<void> {
    await waitFor("the response's headers", () => this.status);
  }

  async receives(part: string | Buffer): Promise<void> {
    const what = () => `the agent to receive ${part}. It has:\n${this.text}`;
    await waitFor(what, () => this.bytes.includes(part));
  }

  hangUp(): void {
    this.#request.destroy();
  }
}

/** Starts an exchange on a connection of its own: a POST if there is a body, and else a GET. */
export function begin(url: string, { method, path, headers, body }: Sending = {}): Reply {
  const request = http.request(url, {
    agent: false,
    method: method ?? (body === undefined ? "GET" : "POST"),
    ...(path && { path }),
    headers: {
      accept: "application/json, text/event-stream",
      ...(body !== undefined && { "content-type": "application/json" }),
      ...headers,
    },
  });
  const reply = new Reply(request);
  onTestFinished(() => reply.hangUp());
  if (Array.isArray(body)) {
    for (const chunk of body) request.write(chunk);
    request.end();
  } else {
    request.end(body);
  }
  return reply;
}

/** Runs an exchange to its end. */
export async function send(url: string, sending?: Sending): Promise<Reply> {
  const reply = begin(url, sending);
  if ((await reply.ended) === "broken") throw new Error(`The exchange with ${url} broke off`);
  return reply;
}

export function post(url: string, body: Sending["body"], headers?: Sending["headers"]) {
  return send(url, { body, headers });
}

/** The status that a GET of this exact path draws from the URL's host. */
export async function statusOf(url: string, path: string): Promise<number | undefined> {
  return (await send(url, { path })).status;
}
