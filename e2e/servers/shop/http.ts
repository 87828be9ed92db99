// Serves the shop as Streamable HTTP on `/mcp`, in both eras, and as HTTP+SSE on `/sse`.

import { randomUUID } from "node:crypto";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";
import { NodeStreamableHTTPServerTransport, toNodeHandler } from "@modelcontextprotocol/node";
import { SSEServerTransport } from "@modelcontextprotocol/sdk/server/sse.js";
import { createMcpHandler, isInitializeRequest } from "@modelcontextprotocol/server";
import { writeDown } from "./journal.ts";
import { createShop } from "./tools.ts";

const serveModern = toNodeHandler(createMcpHandler(createShop, { legacy: "reject" }));
const mcpSessions = new Map<string, NodeStreamableHTTPServerTransport>();
const sseStreams = new Map<string, SSEServerTransport>();

/** With any `tokens`, a request must carry one of them as its bearer token. */
export function serveHttp(port: number, tokens: string[]): void {
  const server = createServer(async (request, response) => {
    const body = await text(request);
    if (body) writeDown(body, request.url, request.headers);
    const authorized = tokens.some((token) => request.headers.authorization === `Bearer ${token}`);
    if (tokens.length > 0 && !authorized) {
      response.writeHead(401, { "www-authenticate": "Bearer" }).end();
      return;
    }
    await route(request, response, body ? JSON.parse(body) : undefined);
  });
  // Closing idle connections would race with a client that is about to reuse one.
  server.keepAliveTimeout = 0;
  server.listen(port, "127.0.0.1", () => {
    console.error(`Listening on http://127.0.0.1:${(server.address() as AddressInfo).port}`);
  });
}

async function route(request: IncomingMessage, response: ServerResponse, message: unknown) {
  const { pathname, searchParams } = new URL(request.url ?? "/", "http://shop");
  const stream = sseStreams.get(searchParams.get("sessionId") ?? "");
  if (pathname === "/mcp") await serveStreamable(request, response, message);
  else if (pathname === "/sse" && request.method === "GET") await openSseStream(response);
  else if (pathname === "/messages" && stream) {
    await stream.handlePostMessage(request, response, message);
  } else response.writeHead(404).end();
}

async function serveStreamable(
  request: IncomingMessage,
  response: ServerResponse,
  message: unknown,
) {
  const id = request.headers["mcp-session-id"];
  if (id === undefined && !isInitializeRequest(message)) {
    return serveModern(request, response, message);
  }
  const transport = id === undefined ? await openMcpSession() : mcpSessions.get(String(id));
  if (transport) await transport.handleRequest(request, response, message);
  else response.writeHead(404).end();
}

async function openMcpSession(): Promise<NodeStreamableHTTPServerTransport> {
  const id = randomUUID();
  const transport = new NodeStreamableHTTPServerTransport({ sessionIdGenerator: () => id });
  mcpSessions.set(id, transport);
  await createShop().connect(transport);
  return transport;
}

async function openSseStream(response: ServerResponse): Promise<void> {
  const transport = new SSEServerTransport("/messages", response);
  sseStreams.set(transport.sessionId, transport);
  await createShop().connect(transport);
}
