// Streamable HTTP, in its shape before 2026-07-28 and since.

import { randomUUID } from "node:crypto";
import { dispatch, dispatchBatch, isModern } from "./dispatch.ts";
import { type Incoming, json, keepAlive, type Outgoing, stream, withHeaders } from "./listener.ts";
import {
  CODE,
  failure,
  LEGACY,
  lacksMeta,
  type Message,
  parse,
  parseError,
  versionIn,
} from "./messages.ts";
import type { Setup } from "./setup.ts";

const MODERN_STATUS = new Map<unknown, number>([
  [CODE.noMethod, 404],
  [CODE.unsupportedVersion, 400],
]);
const NOT_ALLOWED = { status: 405, headers: { allow: "POST" } };

export class Streamable {
  /** The version that was agreed in each MCP session that is open. */
  readonly sessions = new Map<string, unknown>();
  readonly #setup: Setup;

  constructor(setup: Setup) {
    this.#setup = setup;
  }

  serve(request: Incoming): Outgoing {
    const { method, url, body, message } = request;
    if (!/^\/mcp\/?$/.test(url.pathname)) return { status: 404 };
    if (method === "POST" && !parse(body)) return json(parseError, 400);
    if (isModern(message, this.#setup)) return this.#serveModern(request);
    if (message?.method === "initialize") return this.#initialize(message);
    return this.#serveLegacy(request);
  }

  #serveModern({ method, headers, message }: Incoming): Outgoing {
    if (method !== "POST") return NOT_ALLOWED;
    if (!message) return refuse({}, 400, "No batches");
    const { name, uri, arguments: given } = message.params ?? {};
    const mirrored = {
      "mcp-protocol-version": versionIn(message),
      "mcp-method": message.method,
      "mcp-name": name ?? uri,
      "mcp-param-branch": given?.branch,
    };
    const wrong = Object.entries(mirrored).find(
      ([key, due]) => due && decode(headers[key]) !== due,
    );
    if (wrong && !lacksMeta(message)) {
      return json(failure(message, CODE.headerMismatch, `${wrong[0]} is not the body's`), 400);
    }
    const said = dispatch(message, this.#setup);
    const last = said.at(-1);
    const status = last?.error && (lacksMeta(message) ? 400 : MODERN_STATUS.get(last.error.code));
    if (status) return json(last, status);
    const events = said.map((data) => ({ data }));
    return last?.method ? stream(events, keepAlive) : this.#carry(said);
  }

  #initialize(request: Message): Outgoing {
    const said = dispatch(request, this.#setup);
    const version = said.at(-1)?.result?.protocolVersion;
    if (!this.#setup.sessions || !version) return this.#carry(said);
    const id = randomUUID();
    this.sessions.set(id, version);
    return withHeaders(this.#carry(said, version), { "mcp-session-id": id });
  }

  #serveLegacy({ method, headers, body, message = {} }: Incoming): Outgoing {
    const { sessions, streams } = this.#setup;
    const allowed = { POST: true, GET: streams, DELETE: sessions }[method];
    if (!allowed) return NOT_ALLOWED;
    const [id, named] = [headers["mcp-session-id"], headers["mcp-protocol-version"]];
    if (sessions && id === undefined) return refuse(message, 400, "No MCP session");
    if (sessions && !this.sessions.has(String(id))) return refuse(message, 404, "No such session");
    const agreed = this.sessions.get(String(id));
    if (named !== undefined && named !== agreed && !LEGACY.includes(String(named))) {
      return refuse(message, 400, "No such version");
    }

    if (method === "GET") return stream(primer(agreed), keepAlive);
    if (method === "DELETE") {
      this.sessions.delete(String(id));
      return { status: 204 };
    }
    const parsed = parse(body);
    if (!Array.isArray(parsed)) return this.#carry(dispatch(message, this.#setup), agreed);
    const said = dispatchBatch(parsed, agreed ?? named ?? "2025-03-26", this.#setup);
    if (!Array.isArray(said)) return json(said, 400);
    return said.length > 0 ? json(said) : { status: 202 };
  }

  /** Events have ids only in an MCP session, whose version is `agreed`. */
  #carry(said: Message[], agreed?: unknown): Outgoing {
    if (said.length === 0) return { status: 202 };
    if (!this.#setup.streams) return json(said.at(-1));
    const events = said.map((data) => ({ id: agreed ? randomUUID() : undefined, data }));
    return stream([...primer(agreed), ...events]);
  }
}

/** Clients of the revisions before would take an event without data for a broken message. */
function primer(agreed: unknown) {
  return agreed === "2025-11-25" ? [{ id: randomUUID(), data: "" }] : [];
}

function refuse(request: Message, status: number, why: string): Outgoing {
  return json(failure(request, CODE.invalidRequest, why), status);
}

function decode(header: unknown): unknown {
  const encoded = String(header).match(/^=\?base64\?(.*)\?=$/)?.[1];
  return encoded === undefined ? header : Buffer.from(encoded, "base64").toString();
}
