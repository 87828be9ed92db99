// A server on the official SDK whose source is there to be edited and saved. It serves stdio, or
// Streamable HTTP when given `--port`.

import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { parseArgs } from "node:util";
import { createMcpHandler } from "@modelcontextprotocol/server";
import { serveStdio } from "@modelcontextprotocol/server/stdio";
import { writeDown } from "./journal.ts";
import { createStockroom } from "./tools.ts";

const { port } = parseArgs({ options: { port: { type: "string" } } }).values;

writeDown("start");
if (port === undefined) serveStdio(createStockroom);
else {
  const { toNodeHandler } = await import("@modelcontextprotocol/node");
  const server = createServer(toNodeHandler(createMcpHandler(createStockroom)));
  // Closing idle connections would race with a client that is about to reuse one.
  server.keepAliveTimeout = 0;
  server.listen(Number(port), "127.0.0.1", () => {
    console.log(`Listening on http://127.0.0.1:${(server.address() as AddressInfo).port}`);
  });
}
