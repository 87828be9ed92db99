// The stockroom's tools: one that only reads, one that writes, and one that destroys.

import { randomUUID } from "node:crypto";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as pause } from "node:timers/promises";
import { type CallToolResult, McpServer } from "@modelcontextprotocol/server";
import { z } from "zod";
import { writeDown } from "./journal.ts";
import { totalCents } from "./prices.ts";

const order = z.object({ item: z.string(), quantity: z.int() });

export function createStockroom(): McpServer {
  const server = new McpServer({ name: "stockroom", version: "1.0.0" });
  server.registerTool(
    "quote",
    { description: "Prices an order.", inputSchema: order, annotations: { readOnlyHint: true } },
    ({ item, quantity }) => answer("quote", () => `${totalCents(item, quantity)} cents`),
  );
  server.registerTool(
    "reserve",
    { description: "Sets stock aside.", inputSchema: order, annotations: { readOnlyHint: false } },
    ({ item, quantity }) =>
      answer("reserve", () =>
        JSON.stringify({ id: randomUUID(), cents: totalCents(item, quantity) }),
      ),
  );
  server.registerTool(
    "clear_shelf",
    { description: "Throws all the stock away.", annotations: { destructiveHint: true } },
    () => answer("clear_shelf", () => "Cleared"),
  );
  return server;
}

/** A failure is logged, and stays in flight while the folder above has a file named `held`. */
async function answer(tool: string, work: () => string): Promise<CallToolResult> {
  writeDown(tool);
  try {
    return { content: [{ type: "text", text: work() }] };
  } catch (error) {
    console.error(error);
    while (existsSync(join(import.meta.dirname, "../held"))) await pause(10);
    throw error;
  }
}
