// A server of awkward schemas and results, on the official SDK. It serves both eras over stdio.
//
//   node main.ts [--recipes COUNT]
//
// It lists `daily_special` unless its working folder holds a file named `sold-out`.

import { parseArgs } from "node:util";
import { serveStdio } from "@modelcontextprotocol/server/stdio";
import { createKitchen } from "./kitchen.ts";

const { values } = parseArgs({ options: { recipes: { type: "string", default: "0" } } });

serveStdio(() => createKitchen(Number(values.recipes)));
process.stdin.on("close", () => process.exit());
