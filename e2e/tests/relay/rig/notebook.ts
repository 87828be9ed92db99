// A server that is its own authorization server, and is told its public URL once it has one.

import { createServer } from "node:http";
import { toNodeHandler } from "@modelcontextprotocol/node";
import { requireBearerAuth } from "@modelcontextprotocol/sdk/server/auth/middleware/bearerAuth.js";
import {
  getOAuthProtectedResourceMetadataUrl,
  mcpAuthRouter,
} from "@modelcontextprotocol/sdk/server/auth/router.js";
import { createMcpExpressApp } from "@modelcontextprotocol/sdk/server/express.js";
import { createMcpHandler, McpServer } from "@modelcontextprotocol/server";
import type { Staple } from "../../../harness/index.ts";
import { Authority } from "../../../servers/guarded/authority.ts";
import type { Middleware } from "../../../servers/guarded/guarded.ts";
import { listenOnLoopback } from "./listening.ts";

export const NOTE = "Buy staples";

export async function tunnelToNotebook(developer: Staple) {
  const app = createMcpExpressApp().set("trust proxy", "loopback");
  const node = await developer.up(`${await listenOnLoopback(createServer(app))}/mcp`);
  const url = new URL(node.mcp_url);
  const authority = new Authority();

  const serveMcp = toNodeHandler(createMcpHandler(createNotebook));
  const serve: Middleware = (request, response) => serveMcp(request, response, request.body);
  const guard = requireBearerAuth({
    verifier: authority,
    resourceMetadataUrl: getOAuthProtectedResourceMetadataUrl(url),
    expectedResource: url,
  });
  const issuerUrl = new URL(url.origin);
  app.use(mcpAuthRouter({ provider: authority, issuerUrl, resourceServerUrl: url }));
  app.all("/mcp", guard, serve);
  return { node, authority };
}

function createNotebook(): McpServer {
  const server = new McpServer({ name: "notebook", version: "1.0.0" });
  server.registerTool("read_note", {}, () => ({ content: [{ type: "text", text: NOTE }] }));
  return server;
}
