// A stateless server in the test's own process, an agent that calls it, and the problems that follow.

import {
  type Exchange,
  hello,
  post,
  type Row,
  result,
  type Staple,
  type StapleNode,
  startUpstream,
  toolCall,
  toolResult,
  waitFor,
} from "../../edge/rig/index.ts";

export * from "../../edge/rig/index.ts";

/** A line of `staple problems --json`. */
export interface Problem {
  id: string;
  state: "open" | "fixed" | "regressed" | "expected";
  tool: string | null;
  error: string;
  count: number;
  example: string;
  fixed_by: string | null;
  clients: string[];
  frame: { file: string; line: number; function: string | null } | null;
}

export interface ProblemRow extends Row {
  problem_id: string | null;
  problem_state: Problem["state"] | null;
  background: boolean;
}

/** A tool's error, an HTTP status, or nothing for a call that works. */
export type Failure = string | number | undefined;
export type Fault = (args: Record<string, unknown>, exchange: Exchange) => Failure;

/** Every tool of it fails as `fault` says, which the test may replace. */
export async function startWorkshop(fault: Fault = () => undefined) {
  const workshop = { fault };
  const upstream = await startUpstream((exchange) => {
    if (exchange.request.method !== "POST") return exchange.answer("", 405);
    const { id, method, params } = JSON.parse(exchange.body.toString());
    if (id === undefined) return exchange.answer("", 202);
    if (method === "initialize") return exchange.answer(result(id, JSON.parse(hello).result));
    if (method === "tools/list") return exchange.answer(result(id, { tools: [] }));
    const failure = workshop.fault(params?.arguments ?? {}, exchange);
    if (typeof failure === "number") return exchange.answer("", failure);
    exchange.answer(toolResult(id, failure, failure !== undefined));
  });
  return Object.assign(workshop, upstream);
}

let lastId = 0;

/** Calls a tool as an agent, and gives the row once it is stored. */
export async function call(
  node: StapleNode,
  tool: string,
  args: object = {},
  headers: Record<string, string> = {},
): Promise<ProblemRow> {
  const newest = async () => {
    const path = `/sessions/${node.session}/attempts?limit=1&tool=${tool}`;
    return (await read<{ attempts: ProblemRow[] }>(node, path)).attempts[0];
  };
  const before = await newest();
  await post(node.mcp_url, toolCall(++lastId, tool, args), headers);
  return waitFor(`the row of ${tool}`, async () => {
    const row = await newest();
    return row?.id !== before?.id && row.outcome !== "pending" && row;
  });
}

/** A GET of the API, which must succeed. `path` leaves out `/api/v1`. */
export async function read<T>(node: StapleNode, path: string): Promise<T> {
  const response = await node.api(`/api/v1${path}`);
  if (!response.ok) throw new Error(`${path} drew ${response.status}: ${await response.text()}`);
  return (await response.json()) as T;
}

export function problemsOf(staple: Staple, ...args: string[]): Promise<Problem[]> {
  return staple.json(["problems", ...args]);
}

/** Each problem of a session as "tool state count", in alphabetical order. */
export async function standing(staple: Staple, ...args: string[]): Promise<string[]> {
  const all = await problemsOf(staple, "--all", ...args);
  return all.map(({ tool, state, count }) => `${tool} ${state} ${count}`).sort();
}
