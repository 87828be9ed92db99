// Starts the puppet server behind Staple, and calls its tools over HTTP in either era.

import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import {
  type Command,
  nodeBinary,
  parseJsonLines,
  temporaryFolder,
  waitFor,
} from "../../../harness/index.ts";
import { begin, post, type Reply } from "./agent.ts";
import { type Id, initialize, request, toolCall } from "./messages.ts";

interface Received {
  id?: Id;
  method: string;
  params: { name?: string; requestId?: Id };
}

export class Puppet {
  readonly #journal = join(temporaryFolder(), "journal.jsonl");
  readonly command = [nodeBinary, join(import.meta.dirname, "puppet-server.ts"), this.#journal];

  constructor() {
    writeFileSync(this.#journal, "");
  }

  /** Waits until its copies have between them received `count` of a method, or calls of a tool. */
  receives(name: string, count = 1): Promise<Received[]> {
    return waitFor(`the puppet to receive ${name}`, () => {
      const all = parseJsonLines<Received>(readFileSync(this.#journal, "utf8"));
      const found = all.filter(({ method, params }) => method === name || params?.name === name);
      return found.length >= count && found;
    });
  }
}

/** A shell script as a command. */
export function shell(script: string, ...args: string[]): Command {
  return ["sh", "-c", script, "sh", ...args];
}

export type Caller = (tool: string, args?: object, id?: Id) => Reply;

/** Opens an MCP session, in which the returned function calls tools. */
export async function legacyCaller(url: string, name = "my-client"): Promise<Caller> {
  const hello = await post(url, initialize(name));
  const headers = { "mcp-session-id": hello.headers["mcp-session-id"] };
  return (tool, args = {}, id = 1) => begin(url, { body: toolCall(id, tool, args), headers });
}

/** Calls tools as a 2026-07-28 client, which has no handshake. Each call asks for progress. */
export function modernCaller(url: string, name = "my-client"): Caller {
  const _meta = {
    progressToken: "progress-1",
    "io.modelcontextprotocol/protocolVersion": "2026-07-28",
    "io.modelcontextprotocol/clientCapabilities": {},
    "io.modelcontextprotocol/clientInfo": { name, version: "1.0.0" },
  };
  return (tool, args = {}, id = 1) =>
    begin(url, {
      body: request(id, "tools/call", { name: tool, arguments: args, _meta }),
      headers: {
        "mcp-protocol-version": "2026-07-28",
        "mcp-method": "tools/call",
        "mcp-name": tool,
      },
    });
}

/** The text of the tool result that a call ends in. */
export async function textOf(reply: Reply): Promise<string> {
  await reply.ended;
  return reply.message.result.content[0].text;
}
