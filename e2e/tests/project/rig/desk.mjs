// An MCP server with no SDK in it, which starts quickly. It serves stdio, or HTTP when given a port.

import { createServer } from "node:http";
import { createInterface } from "node:readline";
import { text } from "node:stream/consumers";

const tool = { name: "where", description: "Names its folder.", inputSchema: { type: "object" } };
const results = {
  initialize: {
    protocolVersion: "2025-11-25",
    capabilities: { tools: {} },
    serverInfo: { name: "front-desk", version: "1.0.0" },
  },
  ping: {},
  "tools/list": { tools: [tool] },
  "tools/call": { content: [{ type: "text", text: process.cwd() }] },
};

function answer(line) {
  const reply = (id, rest) => JSON.stringify({ jsonrpc: "2.0", id, ...rest });
  try {
    const { id, method } = JSON.parse(line);
    if (id === undefined) return undefined;
    const result = results[method];
    return reply(id, result ? { result } : { error: { code: -32601, message: "Not found" } });
  } catch {
    return reply(null, { error: { code: -32700, message: "Not JSON" } });
  }
}

const [port] = process.argv.slice(2);
if (port === undefined) {
  console.error("The desk is open\n");
  for await (const line of createInterface(process.stdin)) {
    const reply = answer(line);
    if (reply) console.log(reply);
  }
} else {
  createServer(async (request, response) => {
    if (request.method !== "POST") return response.writeHead(405).end();
    const reply = answer(await text(request));
    response.writeHead(reply ? 200 : 202, { "content-type": "application/json" }).end(reply);
  }).listen(Number(port), "127.0.0.1");
}
