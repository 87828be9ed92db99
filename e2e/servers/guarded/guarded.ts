// A notebook behind OAuth, and its authorization server on a second origin. Both are built on the
// official SDK, and run inside the test, which may change their minds at any time.

import { once } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { toNodeHandler } from "@modelcontextprotocol/node";
import { requireBearerAuth } from "@modelcontextprotocol/sdk/server/auth/middleware/bearerAuth.js";
import {
  createOAuthMetadata,
  getOAuthProtectedResourceMetadataUrl,
  mcpAuthMetadataRouter,
  mcpAuthRouter,
} from "@modelcontextprotocol/sdk/server/auth/router.js";
import { createMcpExpressApp } from "@modelcontextprotocol/sdk/server/express.js";
import { createMcpHandler, McpServer } from "@modelcontextprotocol/server";
import { onTestFinished } from "vitest";
import { Authority } from "./authority.ts";

/** A request as Express has parsed it. */
export type Request = IncomingMessage & {
  originalUrl: string;
  body?: Record<string, string> & { params?: { name?: string } };
};
export type Middleware = (request: Request, response: ServerResponse, next: () => void) => void;

export type Guarded = Awaited<ReturnType<typeof startGuarded>>;

/** Reading needs the scope `notes:read`, and the tool `write_note` needs `notes:write`. */
export async function startGuarded() {
  const [issuer, notebook] = [await startApp(), await startApp()];
  const authority = new Authority();
  const url = new URL("/mcp", notebook.origin);
  const options = { provider: authority, issuerUrl: new URL(issuer.origin) };
  const metadata = createOAuthMetadata(options);
  /** The name of each tool that got past the guard. */
  const ran: string[] = [];

  // Ahead of the router's own copy, so that a test can edit it.
  const serveMetadata: Middleware = (_, response) =>
    response.setHeader("content-type", "application/json").end(JSON.stringify(metadata));
  issuer.app.get("/.well-known/oauth-authorization-server", serveMetadata);
  issuer.app.use(mcpAuthRouter(options));

  const guard: Middleware = (request, response, next) =>
    requireBearerAuth({
      verifier: authority,
      requiredScopes: [request.body?.params?.name === "write_note" ? "notes:write" : "notes:read"],
      resourceMetadataUrl: getOAuthProtectedResourceMetadataUrl(url),
      expectedResource: url,
    })(request, response, next);
  const serveMcp = toNodeHandler(createMcpHandler(() => createNotebook(ran)));
  const serve: Middleware = (request, response) => serveMcp(request, response, request.body);
  notebook.app.use(mcpAuthMetadataRouter({ oauthMetadata: metadata, resourceServerUrl: url }));
  notebook.app.all("/mcp", guard, serve);

  return { url: url.href, authority, metadata, issuer, notebook, ran };
}

function createNotebook(ran: string[]): McpServer {
  const server = new McpServer({ name: "notebook", version: "1.0.0" });
  for (const [tool, text] of Object.entries({ read_note: "Buy staples", write_note: "Written" })) {
    server.registerTool(tool, { description: text }, () => {
      ran.push(tool);
      return { content: [{ type: "text", text }] };
    });
  }
  return server;
}

async function startApp() {
  const app = createMcpExpressApp();
  const received: Request[] = [];
  let meddler: Middleware = (_request, _response, next) => next();
  app.use((...args: Parameters<Middleware>) => meddler(...args));
  const server = createServer(app).on("request", (request) => received.push(request as Request));
  server.keepAliveTimeout = 0;
  await once(server.listen(0, "127.0.0.1"), "listening");
  const close = () => server.close().closeAllConnections();
  onTestFinished(close);
  return {
    app,
    origin: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    received,
    /** The requests so far to one path. */
    at: (path: string) => received.filter(({ originalUrl }) => originalUrl.split("?")[0] === path),
    /** From now on, each request goes to `middleware` first. */
    meddle(middleware: Middleware) {
      meddler = middleware;
    },
    close,
  };
}
