// The shop's tools. Each shows one thing that a call can do.

import { existsSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as pause } from "node:timers/promises";
import {
  acceptedContent,
  type CallToolResult,
  inputRequired,
  McpServer,
  type ServerContext,
} from "@modelcontextprotocol/server";
import { InMemoryTaskStore, TasksExtension } from "@modelcontextprotocol/server/ext/tasks";
import { z } from "zod";
import { PRICES, totalCents } from "./orders.ts";

const taskStore = new InMemoryTaskStore();
const tasks = new TasksExtension(taskStore, { defaultPollIntervalMs: 50 });

const order = z.object({
  item: z.string(),
  quantity: z.int(),
  gift: z.boolean().optional(),
  postcode: z.string().optional(),
  region: z.string().meta({ "x-mcp-header": "Region" }).optional(),
});

export function createShop(): McpServer {
  const shop = new McpServer(
    { name: "shop", version: "1.0.0" },
    { capabilities: { logging: {} }, extensions: [tasks] },
  );
  shop.registerTool("place_order", { inputSchema: order }, ({ item, quantity }) =>
    say(`Ordered ${quantity} × ${item} for ${totalCents(item, quantity)} cents`),
  );
  shop.registerTool("describe_branch", {}, describeBranch);
  shop.registerTool("restock", {}, restock);
  shop.registerTool("await_delivery", {}, awaitDelivery);
  shop.registerTool("refund", {}, refund);
  shop.registerTool("count_stock", {}, countStock);
  return shop;
}

function say(text: string): CallToolResult {
  return { content: [{ type: "text", text }] };
}

/** Tells which environment and folder this process was started with. */
function describeBranch(): CallToolResult {
  return say(`Branch ${process.env.SHOP_BRANCH ?? "unknown"} in ${process.cwd()}`);
}

/** Reports progress and logs a line for each product. */
async function restock({ mcpReq }: ServerContext): Promise<CallToolResult> {
  const progressToken = mcpReq._meta?.progressToken;
  const items = Object.keys(PRICES);
  for (const [index, item] of items.entries()) {
    await mcpReq.log("info", `Restocking ${item}`);
    if (progressToken === undefined) continue;
    const params = { progressToken, progress: index + 1, total: items.length };
    await mcpReq.notify({ method: "notifications/progress", params });
  }
  return say("Restocked");
}

/** Stays in flight until it is cancelled, or a file named `delivered` appears beside this one. */
async function awaitDelivery({ mcpReq }: ServerContext): Promise<CallToolResult> {
  while (!existsSync(join(import.meta.dirname, "delivered"))) {
    await pause(20, undefined, { signal: mcpReq.signal });
  }
  return say("Delivered");
}

/** Asks the user two questions in turn. Its state is good in this process only. */
function refund({ mcpReq }: ServerContext) {
  const answer = z.object({ answer: z.string() });
  const ask = (key: string, message: string, requestState: string) =>
    inputRequired({
      inputRequests: { [key]: inputRequired.elicit({ message, requestedSchema: answer }) },
      requestState,
    });
  const answerTo = (key: string) => acceptedContent(mcpReq.inputResponses, key, answer)?.answer;

  const state = mcpReq.requestState<string>();
  if (state === undefined) return ask("item", "Which item?", `${process.pid}`);
  const [pid, item] = state.split(":");
  if (pid !== `${process.pid}`) throw new Error("That refund was begun in another process");
  if (item === undefined) return ask("reason", "Why?", `${pid}:${answerTo("item")}`);
  return say(`Refunded ${item} because ${answerTo("reason")}`);
}

/** Answers with a 2026-07-28 task, whose result comes later. */
async function countStock(context: ServerContext): Promise<CallToolResult> {
  const task = await tasks.create(context);
  setTimeout(() => taskStore.handle(task.taskId).complete(say("Counted 3 products")), 120);
  return task;
}
