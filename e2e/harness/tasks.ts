// Calls a tool as a task and follows it to its result, in each era's way.

import { TasksClientExtension } from "@modelcontextprotocol/client/ext/tasks";
import { z } from "zod";
import { type Address, connect } from "./client.ts";
import { waitFor } from "./wait.ts";

/** Runs server-everything's research tool as a 2025-11-25 task. */
export async function researchAsTask(address: Address, topic: string): Promise<void> {
  const client = await connect(address);
  const params = { name: "simulate-research-query", arguments: { topic }, task: { ttl: 60_000 } };
  const handle = z.object({ task: z.object({ taskId: z.string() }) });
  const { task } = await client.request({ method: "tools/call", params }, handle);
  const ask = (method: string) => client.request({ method, params: task }, z.looseObject({}));
  await waitFor("the task to begin", async () => (await ask("tasks/get")).statusMessage);
  await ask("tasks/result");
}

/** Runs the shop's `count_stock` as a 2026-07-28 task. */
export async function countStockAsTask(address: Address): Promise<void> {
  const tasks = new TasksClientExtension();
  await connect(address, { era: "modern", extensions: [tasks] });
  const outcome = await tasks.callTool({ name: "count_stock" });
  if (outcome.kind !== "task") throw new Error(`Not a task: ${JSON.stringify(outcome.result)}`);
  await tasks.waitFor(outcome.task.taskId);
}
