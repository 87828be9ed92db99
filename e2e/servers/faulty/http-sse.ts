// HTTP+SSE, the transport of 2024-11-05.

import { randomUUID } from "node:crypto";
import { converse } from "./duplex.ts";
import { frame, type Incoming, json, keepAlive, type Outgoing, stream } from "./listener.ts";
import { parse, parseError } from "./messages.ts";
import type { Setup } from "./setup.ts";

export class HttpSse {
  /** What takes in the messages for each stream that is open. */
  readonly sessions = new Map<string, (line: string) => void>();
  readonly #setup: Setup;

  constructor(setup: Setup) {
    this.#setup = { ...setup, eras: "legacy" };
  }

  serve({ method, url, body }: Incoming): Outgoing {
    if (/^\/sse\/?$/.test(url.pathname)) {
      return method === "GET" ? this.#open() : { status: 405, headers: { allow: "GET" } };
    }
    const hear = this.sessions.get(url.searchParams.get("sessionId") ?? "");
    if (url.pathname !== "/messages" || !hear) return { status: 404 };
    if (!parse(body)) return json(parseError, 400);
    hear(body);
    return { status: 202 };
  }

  #open(): Outgoing {
    const id = randomUUID();
    return stream([{ event: "endpoint", data: `/messages?sessionId=${id}` }], (response) => {
      const say = (data: unknown) => response.write(frame({ event: "message", data }));
      this.sessions.set(id, converse(this.#setup, say));
      response.on("close", () => this.sessions.delete(id));
      keepAlive(response);
    });
  }
}
