// A stdio server whose tools misbehave on request. It reports what it receives to a journal.

import { spawn } from "node:child_process";
import { appendFileSync, writeSync } from "node:fs";
import { createInterface } from "node:readline";

type Arguments = Record<string, string>;
type Answer = (text: string) => void;
type Tool = (args: Arguments, answer: Answer, progress: Answer) => void;

const journal = process.argv[2];
const held: (() => void)[] = [];

/** Keeps a process running, whatever it is asked, for longer than any test waits. */
const STUBBORN = `
  for (const signal of ["SIGTERM", "SIGINT", "SIGHUP"]) process.on(signal, () => {});
  setTimeout(() => process.exit(), 120_000);
  console.log();`;

const tools: Record<string, Tool> = {
  echo: ({ text }, answer) => answer(text),
  pid: (_, answer) => answer(String(process.pid)),
  hold: ({ text }, answer, progress) =>
    held.push(() => {
      progress(text);
      answer(text);
    }),
  release: (_, answer) => {
    for (const release of held.splice(0).reverse()) release();
    answer("Released");
  },
  print: ({ text }, answer) => {
    writeSync(1, `${text}\n`);
    answer("Printed");
  },
  complain: ({ text }, answer) => {
    writeSync(2, `${text}\n`);
    answer("Complained");
  },
  crash: ({ text }) => {
    writeSync(2, `${text}\n`);
    process.exit(7);
  },
  /** Starts a grandchild, after which neither process leaves unless it is killed. */
  dig_in: (_, answer) => {
    process.on("SIGTERM", () => {}).on("SIGINT", () => {});
    const grandchild = spawn(process.execPath, ["-e", STUBBORN]);
    grandchild.stdout.once("data", () => answer(`${process.pid} ${grandchild.pid}`));
  },
};

function say(message: object): void {
  console.log(JSON.stringify({ jsonrpc: "2.0", ...message }));
}

for await (const line of createInterface({ input: process.stdin })) {
  appendFileSync(journal, `${line}\n`);
  const { id, method, params } = JSON.parse(line);
  if (method === "initialize") {
    const { protocolVersion } = params;
    const serverInfo = { name: "puppet", version: "1.0.0" };
    say({ id, result: { protocolVersion, capabilities: { tools: {} }, serverInfo } });
  } else if (method === "tools/call") {
    const progressToken = params._meta?.progressToken;
    const answer: Answer = (text) => say({ id, result: { content: [{ type: "text", text }] } });
    const progress: Answer = (message) => {
      if (progressToken === undefined) return;
      say({ method: "notifications/progress", params: { progressToken, progress: 1, message } });
    };
    tools[params.name](params.arguments, answer, progress);
  }
}
