// The visit, as paid by each major version of the official TypeScript client.

import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { SSEClientTransport } from "@modelcontextprotocol/sdk/client/sse.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import {
  CreateMessageRequestSchema,
  ElicitRequestSchema,
  ListRootsRequestSchema,
} from "@modelcontextprotocol/sdk/types.js";
import { onTestFinished } from "vitest";
import { type Address, connect } from "../harness/index.ts";
import { answers, type Call, type Visit, type Visitor } from "./visit.ts";

const capabilities = { sampling: {}, elicitation: {}, roots: {} };
const withProgress = { onprogress: () => {} };

/** Speaks the legacy revisions only. */
export const typescript1: Visitor = async (address, calls) => {
  const client = new Client({ name: "my-client", version: "1.0.0" }, { capabilities });
  client.setRequestHandler(CreateMessageRequestSchema, () => answers.sampling);
  client.setRequestHandler(ElicitRequestSchema, () => answers.elicitation);
  client.setRequestHandler(ListRootsRequestSchema, () => answers.roots);
  onTestFinished(() => client.close());
  await client.connect(transportTo(address));
  return visit(client, calls, (call) => client.callTool(call, undefined, withProgress));
};

/** Tries 2026-07-28 first, and falls back to `initialize`. */
export const typescript2: Visitor = async (address, calls) => {
  const client = await connect(address, {
    era: "modern",
    capabilities,
    prepare: (client) => {
      client.setRequestHandler("sampling/createMessage", () => answers.sampling);
      client.setRequestHandler("elicitation/create", () => answers.elicitation);
      client.setRequestHandler("roots/list", () => ({ roots: [...answers.roots.roots] }));
    },
  });
  return visit(client, calls, (call) => client.callTool({ ...call }, withProgress));
};

async function visit(
  client: { listTools(): Promise<{ tools: unknown[] }>; close(): Promise<void> },
  calls: Call[],
  callTool: (call: Call) => Promise<object>,
): Promise<Visit> {
  const { tools } = await client.listTools();
  const replies = [];
  for (const call of calls) {
    const { content } = (await callTool(call)) as { content: { text: string }[] };
    replies.push(content.map(({ text }) => text).join("\n"));
  }
  await client.close();
  return { toolCount: tools.length, replies };
}

function transportTo(address: Address) {
  if (typeof address !== "string") {
    const [command, ...args] = address.command;
    return new StdioClientTransport({ command, args, env: address.env, stderr: "ignore" });
  }
  const Http = address.endsWith("/sse") ? SSEClientTransport : StreamableHTTPClientTransport;
  return new Http(new URL(address));
}
