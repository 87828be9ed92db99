// Agents' calls: one at a time, or a steady load that remembers which were answered.

import { randomBytes } from "node:crypto";
import { setTimeout as pause } from "node:timers/promises";
import { onTestFinished } from "vitest";
import { toolCall, toolResult, waitFor } from "../../edge/rig/index.ts";

type Fields = Record<string, string>;

/** Unlike the edge's `post`, this speaks TLS and keeps its connections. */
export function deliver(url: string, body: string, headers: Fields = {}, signal?: AbortSignal) {
  const kinds = {
    accept: "application/json, text/event-stream",
    "content-type": "application/json",
  };
  return fetch(url, { method: "POST", body, headers: { ...kinds, ...headers }, signal });
}

/** The status that a call of this tool draws. */
export async function callTool(url: string, tool: string, headers?: Fields, args?: object) {
  const response = await deliver(url, toolCall(1, tool, args), headers);
  await response.text();
  return response.status;
}

/** Arguments that take about half their size even when compressed. */
export const bulk = (bytes: number) => ({ data: randomBytes(bytes / 2).toString("hex") });

/** Leaves the processor to the nodes, and to the test that runs beside this one. */
const PACE_MS = 20;

/** Each agent calls an `obliging` upstream again and again. Each call has a tool of its own. */
export class Load {
  /** The tools of the calls that got their result, and of those that got anything else. */
  readonly answered: string[] = [];
  readonly failed: string[] = [];
  readonly #agents: Promise<void>[];
  #begun = 0;
  #stopping = false;

  constructor(agents: { url: string; headers?: Fields; args?: () => object }[]) {
    onTestFinished(() => {
      this.#stopping = true;
    });
    this.#agents = agents.map(async ({ url, headers, args }) => {
      while (!this.#stopping) {
        const id = this.#begun++;
        const tool = `call_${id}`;
        const reply = await deliver(url, toolCall(id, tool, args?.()), headers)
          .then((response) => response.text())
          .catch(() => "The connection broke");
        (reply === toolResult(id) ? this.answered : this.failed).push(tool);
        await pause(PACE_MS);
      }
    });
  }

  /** Gives a test of whether a call was begun after this moment. */
  fromNowOn(): (tool: string) => boolean {
    const first = this.#begun;
    return (tool) => Number(tool.slice("call_".length)) >= first;
  }

  /** Waits until this many calls that begin from now on have been answered. */
  async answers(count: number): Promise<void> {
    const isNew = this.fromNowOn();
    await waitFor(`${count} more answers`, () => this.answered.filter(isNew).length >= count);
  }

  /** Lets the calls in flight end, and makes no more. */
  async stop(): Promise<void> {
    this.#stopping = true;
    await Promise.all(this.#agents);
  }
}
