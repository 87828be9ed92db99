// Times `staple up --watch` from a save to the verdict on a red call, against the server's own
// start: from spawning it to its answer to that same call. The timed save fixes the bug, with a
// client connected, and the clock stops when the row with the verdict is printed. The probe is left
// on, and each save waits for the last one's to end.
//
//   STAPLE_BIN=target/release/staple node e2e/bench/watch.ts

import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { cpSync, mkdtempSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { type AddressInfo, createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import {
  Client,
  StreamableHTTPClientTransport,
  type Transport,
} from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import type { Announcement } from "../harness/output.ts";
import { e2eFolder, nodeBinary, stapleBinary } from "../harness/paths.ts";
import { waitFor } from "../harness/wait.ts";

const RUNS = 11;
const TARGET_MS = 300;
const TOKEN = "a-token-for-the-benchmark";
const CALL = { name: "quote", arguments: { item: "stapler", quantity: 12 } };

const parent = mkdtempSync(join(tmpdir(), "staple-bench-"));
const folder = join(parent, "stockroom");
cpSync(join(e2eFolder, "servers/stockroom"), folder, { recursive: true });
symlinkSync(join(e2eFolder, "node_modules"), join(parent, "node_modules"));
writeFileSync(join(parent, "package.json"), '{ "type": "module" }');
const prices = join(folder, "prices.ts");
const broken = readFileSync(prices, "utf8");

async function freePort(): Promise<string> {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address() as AddressInfo;
  await once(server.close(), "close");
  return `${port}`;
}

async function end(child: ChildProcess): Promise<void> {
  if (child.kill()) await once(child, "exit");
}

async function connect(transport: Transport): Promise<Client> {
  const client = new Client({ name: "bench", version: "1.0.0" });
  await client.connect(transport);
  return client;
}

/** Gives the time from `began` to the call's answer. */
async function answerOver(transport: Transport, began: number): Promise<number> {
  const client = await connect(transport);
  await client.callTool(CALL);
  const ms = performance.now() - began;
  await client.close();
  return ms;
}

function ownStartOverStdio(): Promise<number> {
  const server = { command: nodeBinary, args: ["main.ts"], cwd: folder };
  return answerOver(new StdioClientTransport({ ...server, stderr: "ignore" }), performance.now());
}

async function ownStartOverHttp(): Promise<number> {
  const began = performance.now();
  const server = spawn(nodeBinary, ["main.ts", "--port", "0"], {
    cwd: folder,
    stdio: ["ignore", "pipe", "ignore"],
  });
  try {
    const [line] = await once(createInterface(server.stdout), "line");
    const url = new URL("/mcp", line.replace("Listening on ", ""));
    return await answerOver(new StreamableHTTPClientTransport(url), began);
  } finally {
    await end(server);
  }
}

async function compare(target: string[], ownStart: () => Promise<number>) {
  writeFileSync(prices, broken);
  const flags = ["--json", "--port", "0", "--ui-port", "0", "--watch", "."];
  const staple = spawn(stapleBinary, ["up", ...flags, ...target], {
    cwd: folder,
    env: { ...process.env, STAPLE_HOME: join(parent, "home"), STAPLE_TOKEN: TOKEN },
    stdio: ["ignore", "pipe", "ignore"],
  });
  const lines = createInterface(staple.stdout)[Symbol.asyncIterator]();
  async function printed<T>(wanted: (line: Record<string, unknown>) => unknown): Promise<T> {
    for (;;) {
      const { done, value } = await lines.next();
      if (done) throw new Error("Staple has ended");
      if (wanted(JSON.parse(value))) return JSON.parse(value);
    }
  }
  try {
    const node = await printed<Announcement>((line) => line.mcp_url);
    const probed = (times: number) =>
      waitFor(`report ${times} of the probe`, async () => {
        const url = new URL(`/api/v1/mcps/${node.mcp_id}/reports`, node.api_url);
        const response = await fetch(url, { headers: { authorization: `Bearer ${TOKEN}` } });
        return (await response.json()).reports.length >= times;
      });
    await probed(1);
    const client = await connect(new StreamableHTTPClientTransport(new URL(node.mcp_url)));
    const [alone, saved]: number[][] = [[], []];
    for (let round = 0; round < RUNS; round++) {
      await client.callTool(CALL);
      await printed((line) => line.origin === "agent" && line.outcome === "failed");
      alone.push(await ownStart());

      const began = performance.now();
      writeFileSync(prices, broken.replace("bluk", "bulk"));
      const { recheck } = await printed<{ recheck: string }>((line) => line.recheck);
      saved.push(performance.now() - began);
      if (recheck !== "fixed") throw new Error(`The verdict was ${recheck}`);

      await probed(2 * round + 2);
      writeFileSync(prices, broken);
      await probed(2 * round + 3);
    }
    await client.close();
    const median = (times: number[]) => Math.round(times.sort((a, b) => a - b)[(RUNS - 1) / 2]);
    return {
      "own start": median(alone),
      "save to verdict": median(saved),
      more: median(saved) - median(alone),
    };
  } finally {
    await end(staple);
  }
}

try {
  const port = await freePort();
  const run = [port, "--run", `'${nodeBinary}' main.ts --port ${port}`];
  const table = {
    "a stdio server": await compare(["--", nodeBinary, "main.ts"], ownStartOverStdio),
    "an HTTP server, with --run": await compare(run, ownStartOverHttp),
  };
  console.log(`Milliseconds, median of ${RUNS} saves. The target is at most ${TARGET_MS} more.`);
  console.table(table);
} finally {
  rmSync(parent, { recursive: true, force: true });
}
