// The server over HTTP, inside the process that asks for it: Origin, CORS, sign-in, then a transport.

import { HttpSse } from "./http-sse.ts";
import { type Incoming, type Listener, listen, type Outgoing, withHeaders } from "./listener.ts";
import { guard, serveIssuer } from "./oauth.ts";
import type { Setup } from "./setup.ts";
import { Streamable } from "./streamable.ts";

export interface HttpServer extends Listener {
  url: string;
  /** The MCP sessions that are open, by id. */
  sessions: Map<string, unknown>;
  issuer?: Listener;
}

const LOCAL_PAGE = /^http:\/\/(localhost|127\.0\.0\.1)(:\d+)?$/;

export async function serveHttp(setup: Setup, port = 0): Promise<HttpServer> {
  const isOld = setup.transport === "sse";
  const [path, transport] = isOld ? ["/sse", new HttpSse(setup)] : ["/mcp", new Streamable(setup)];
  const issuer = setup.oauth ? await listen(serveIssuer, setup.fault) : undefined;
  const inside = (request: Incoming) =>
    (issuer && guard(request, path, issuer.origin)) ?? transport.serve(request);
  const listener = await listen((request) => admitPages(request, inside), setup.fault, port);
  const close = () => {
    listener.close();
    issuer?.close();
  };
  return { ...listener, url: listener.origin + path, sessions: transport.sessions, issuer, close };
}

/** Lets in the pages that come from this machine, and no others. */
function admitPages(request: Incoming, serve: (request: Incoming) => Outgoing): Outgoing {
  const { origin, "access-control-request-headers": wanted } = request.headers;
  if (origin === undefined) return serve(request);
  if (!LOCAL_PAGE.test(origin)) return { status: 403 };
  const preflight = {
    "access-control-allow-methods": "GET, POST, DELETE",
    "access-control-allow-headers": wanted,
  };
  const isPreflight = request.method === "OPTIONS";
  return withHeaders(isPreflight ? { status: 204, headers: preflight } : serve(request), {
    "access-control-allow-origin": origin,
    "access-control-expose-headers": "Mcp-Session-Id, WWW-Authenticate",
    vary: "Origin",
  });
}
