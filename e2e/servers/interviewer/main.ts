// A 2025-11-25 stdio server whose tool runs as a task, named by its `topic`, and asks a question.
// It asks nothing until two tasks wait for their results, and then asks for the older one first.

import { createInterface } from "node:readline";

const TOOL = {
  name: "interview",
  inputSchema: { type: "object", properties: { topic: { type: "string" } } },
  execution: { taskSupport: "required" },
};

const HELLO = {
  protocolVersion: "2025-11-25",
  capabilities: { tools: {}, tasks: { requests: { tools: { call: {} } } } },
  serverInfo: { name: "interviewer", version: "1.0.0" },
};

/** The id of each task's open `tasks/result`, oldest first. */
const waiting = new Map<string, unknown>();

function say(message: object): void {
  console.log(JSON.stringify({ jsonrpc: "2.0", ...message }));
}

function task(taskId: string, status: string) {
  const now = new Date().toISOString();
  return { taskId, status, createdAt: now, lastUpdatedAt: now, ttl: null };
}

const relatedTo = (taskId: string) => ({ "io.modelcontextprotocol/related-task": { taskId } });

function ask(taskId: string): void {
  const requestedSchema = { type: "object", properties: { answer: { type: "string" } } };
  const params = { message: `What of ${taskId}?`, requestedSchema, _meta: relatedTo(taskId) };
  say({ id: taskId, method: "elicitation/create", params });
}

function finish(taskId: string, answer: string): void {
  const content = [{ type: "text", text: `${taskId}: ${answer}` }];
  say({ id: waiting.get(taskId), result: { content, _meta: relatedTo(taskId) } });
}

for await (const line of createInterface(process.stdin)) {
  const { id, method, params, result } = JSON.parse(line);
  if (method === undefined) finish(id, result?.content?.answer);
  else if (method === "initialize") say({ id, result: HELLO });
  else if (method === "tools/list") say({ id, result: { tools: [TOOL] } });
  else if (method === "tools/call") {
    say({ id, result: { task: task(params.arguments.topic, "working") } });
  } else if (method === "tasks/get") say({ id, result: task(params.taskId, "input_required") });
  else if (method === "tasks/result") {
    waiting.set(params.taskId, id);
    const data = `Waiting for ${params.taskId}`;
    say({ method: "notifications/message", params: { level: "info", data } });
    if (waiting.size === 2) for (const taskId of waiting.keys()) ask(taskId);
  } else if (id !== undefined) say({ id, result: {} });
}
