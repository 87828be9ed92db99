// A healthy server with 80 tools, on the official SDK. It serves stdio, or HTTP when given `--http`.

import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { createMcpHandler, McpServer } from "@modelcontextprotocol/server";
import { serveStdio } from "@modelcontextprotocol/server/stdio";
import { z } from "zod";

const TOOLS = 80;

const definition = {
  description: "Looks up the orders of one customer, the newest first.",
  inputSchema: z.object({
    customer: z.string().describe("The customer's number."),
    states: z.array(z.enum(["open", "paid", "sent"])).optional(),
    between: z.object({ from: z.string(), to: z.string() }).optional(),
    limit: z.int().min(1).max(100).default(20),
  }),
  outputSchema: z.object({ orders: z.array(z.object({ id: z.string(), cents: z.int() })) }),
};

function createOrders(): McpServer {
  const server = new McpServer({ name: "orders", version: "1.0.0" });
  const none = () => ({ content: [], structuredContent: { orders: [] } });
  for (let index = 0; index < TOOLS; index++) {
    server.registerTool(`find_orders_${index}`, definition, none);
  }
  return server;
}

if (process.argv.includes("--http")) {
  const { localhostOriginValidation, toNodeHandler } = await import("@modelcontextprotocol/node");
  const [admit, serve] = [
    localhostOriginValidation(),
    toNodeHandler(createMcpHandler(createOrders)),
  ];
  const server = createServer((request, response) => {
    if (admit(request, response)) void serve(request, response);
  });
  server.listen(0, "127.0.0.1", () => {
    console.log(`http://127.0.0.1:${(server.address() as AddressInfo).port}/mcp`);
  });
} else serveStdio(createOrders);
