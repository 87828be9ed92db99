// Calls tools as a user does: with `staple call`, or through the API.

import { onTestFinished } from "vitest";
import { type CallEvent, callEvents } from "../../../clients/call-events.ts";
import {
  ask,
  type Exit,
  mcps,
  type Note,
  type Server,
  type Shop,
  type Staple,
  type StapleNode,
  serve,
  type Target,
  waitFor,
} from "../../catalog/rig.ts";

export interface Execution {
  result?: { content: { text: string }[] } & Record<string, unknown>;
  error?: string;
  metadata: {
    code: string | null;
    reply: Record<string, unknown> | null;
    attempt: string;
    revision: string | null;
    notes: Note[];
  };
}

export const said = ({ result, error }: Execution) =>
  result?.content.map(({ text }) => text).join("\n") ?? `Failed: ${error}`;

/** The last arguments of `staple call`, `tools` or `mcps add`. */
export const on = (target: Target) =>
  typeof target === "string" ? ["--on", target] : ["--", ...target];

export function call(staple: Staple, target: Target, ...args: string[]): Promise<Exit> {
  return staple.run(["call", ...args, ...on(target)]);
}

export async function callForJson(staple: Staple, target: Target, ...args: string[]) {
  const exit = await call(staple, target, "--json", ...args);
  if (!exit.stdout) throw new Error(`staple call exited with ${exit.code}: ${exit.stderr}`);
  return { ...exit, ...(JSON.parse(exit.stdout) as Execution) };
}

export type Transport = "stdio" | "http" | "sse";

export async function reach(server: Server, transport: Transport) {
  const peer = transport === "stdio" ? undefined : await server.listen(transport);
  return { peer, target: peer?.url ?? server.command };
}

export const LEGACY = "2025-11-25";
export const MODERN = "2026-07-28";

/** Each transport with each era that has it. */
export const connections: [Transport, string][] = [
  ["stdio", LEGACY],
  ["stdio", MODERN],
  ["http", LEGACY],
  ["http", MODERN],
  ["sse", LEGACY],
];

/** What the shop's journal has of the calls of one tool. */
export function callsOf(shop: Shop, tool: string) {
  return shop.received("tools/call").filter(({ body }) => JSON.parse(body).params.name === tool);
}

export function arrivalOf(shop: Shop, tool: string, count = 1) {
  return waitFor(`the shop to receive ${tool}`, () => callsOf(shop, tool)[count - 1]);
}

type Node = Pick<StapleNode, "api" | "api_url">;

/** The routes of one instance. */
export class Playground {
  readonly node: Node;
  readonly id: string;
  readonly #token: string;

  constructor({ token }: Staple, node: Node, id: string) {
    this.#token = token;
    this.node = node;
    this.id = id;
  }

  /** Adds an instance, and starts `staple serve`. */
  static async of(staple: Staple, target: Target, settings: object = {}) {
    const [[{ id }], node] = await Promise.all([mcps(staple, "add", ...on(target)), serve(staple)]);
    const playground = new Playground(staple, node, id);
    await playground.must("PATCH", "", settings);
    return Object.assign(playground, { stop: node.stop });
  }

  ask(method: string, path: string, body?: object) {
    return ask(this.node, method, `/mcps/${this.id}${path}`, body);
  }

  async must(method: string, path: string, sent?: object) {
    const { status, text, body } = await this.ask(method, path, sent);
    if (status >= 300) throw new Error(`${method} ${path} was refused with ${status}: ${text}`);
    return body;
  }

  execute(tool: string, params: object = {}, more: object = {}): Promise<Execution> {
    return this.must("POST", `/tools/${tool}/execute`, { params, ...more });
  }

  /** Starts a call whose events are streamed. */
  async attend(tool: string, params: object = {}, more: object = {}) {
    const leaving = new AbortController();
    onTestFinished(() => leaving.abort());
    const url = new URL(`/api/v1/mcps/${this.id}/tools/${tool}/execute`, this.node.api_url);
    const response = await fetch(url, {
      method: "POST",
      headers: { authorization: `Bearer ${this.#token}`, accept: "text/event-stream" },
      body: JSON.stringify({ params, ...more }),
      signal: leaving.signal,
    });
    const [stream, events] = [callEvents(response), [] as CallEvent[]];
    async function next<T extends CallEvent["type"]>(type: T) {
      for (;;) {
        const { done, value } = await stream.next();
        if (done) throw new Error(`No ${type} came, only ${JSON.stringify(events)}`);
        events.push(value);
        if (value.type === type) return value as Extract<CallEvent, { type: T }>;
      }
    }
    const path = `/calls/${(await next("started")).call}`;
    return {
      /** Those read so far. */
      events,
      next,
      done: async (): Promise<Execution> => JSON.parse((await next("done")).execution),
      answer: (question: string, answer: object) =>
        this.ask("POST", `${path}/answers`, { question, ...answer }),
      cancel: () => this.ask("POST", `${path}/cancel`),
      leave: () => leaving.abort(),
    };
  }
}
