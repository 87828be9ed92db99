// A small shop on the official SDK. It serves stdio, or HTTP when given `--port`.

import { createInterface } from "node:readline";
import { parseArgs } from "node:util";
import { serveStdio } from "@modelcontextprotocol/server/stdio";
import { writeDown } from "./journal.ts";
import { createShop } from "./tools.ts";

const { values } = parseArgs({
  options: { port: { type: "string" }, token: { type: "string", multiple: true, default: [] } },
});

if (values.port === undefined) {
  serveStdio(createShop);
  createInterface(process.stdin)
    .on("line", (line) => writeDown(line))
    .on("close", () => process.exit());
} else {
  const { serveHttp } = await import("./http.ts");
  serveHttp(Number(values.port), values.token);
}
