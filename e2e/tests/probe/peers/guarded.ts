// A server made of the TypeScript SDK's own parts: its Express app, OAuth router and bearer check.

import { once } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { InvalidTokenError } from "@modelcontextprotocol/sdk/server/auth/errors.js";
import { requireBearerAuth } from "@modelcontextprotocol/sdk/server/auth/middleware/bearerAuth.js";
import type { OAuthServerProvider } from "@modelcontextprotocol/sdk/server/auth/provider.js";
import {
  getOAuthProtectedResourceMetadataUrl,
  mcpAuthRouter,
} from "@modelcontextprotocol/sdk/server/auth/router.js";
import { createMcpExpressApp } from "@modelcontextprotocol/sdk/server/express.js";
import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { StreamableHTTPServerTransport } from "@modelcontextprotocol/sdk/server/streamableHttp.js";
import { onTestFinished } from "vitest";
import { z } from "zod";

const nobodySignsIn = () => Promise.reject(new Error("Nobody signs in during these tests"));

function providerOf(token: string): OAuthServerProvider {
  return {
    clientsStore: { getClient: () => undefined, registerClient: nobodySignsIn },
    authorize: nobodySignsIn,
    challengeForAuthorizationCode: nobodySignsIn,
    exchangeAuthorizationCode: nobodySignsIn,
    exchangeRefreshToken: nobodySignsIn,
    verifyAccessToken: async (given) => {
      if (given !== token) throw new InvalidTokenError("No such token");
      return { token, clientId: "my-client", scopes: [], expiresAt: Date.now() / 1000 + 3600 };
    },
  };
}

async function serveMcp(request: IncomingMessage & { body?: unknown }, response: ServerResponse) {
  const server = new McpServer({ name: "guarded", version: "1.0.0" });
  const shape = { title: z.string() };
  const definition = { description: "Gives it back.", inputSchema: shape, outputSchema: shape };
  server.registerTool("echo", definition, (given) => ({ content: [], structuredContent: given }));
  const transport = new StreamableHTTPServerTransport({ sessionIdGenerator: undefined });
  response.on("close", () => void server.close());
  await server.connect(transport);
  await transport.handleRequest(request, response, request.body);
}

/** Gives the URL of a server that takes this one token. */
export async function startGuarded(token: string): Promise<string> {
  const app = createMcpExpressApp();
  // Express prints each error that it handles, except under this name.
  app.set("env", "test");
  const listener = createServer({ keepAliveTimeout: 0 }, app);
  await once(listener.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => listener.close().closeAllConnections());

  const issuerUrl = new URL(`http://127.0.0.1:${(listener.address() as AddressInfo).port}`);
  const [provider, resourceServerUrl] = [providerOf(token), new URL("/mcp", issuerUrl)];
  const resourceMetadataUrl = getOAuthProtectedResourceMetadataUrl(resourceServerUrl);
  app.use(mcpAuthRouter({ provider, issuerUrl, resourceServerUrl }));
  app.all("/mcp", requireBearerAuth({ verifier: provider, resourceMetadataUrl }), serveMcp);
  return resourceServerUrl.href;
}
