// Runs the probe, as a command or through a node's API, and reads its report.

import {
  type Exit,
  parseJsonLines,
  type RunOptions,
  type Staple,
  type StapleNode,
  type Target,
  waitFor,
} from "../../../harness/index.ts";
import type { Heading, Report } from "./report.ts";

/** The arguments of `staple probe`, patient enough for a busy machine unless `flags` say otherwise. */
export function probing(target: Target, flags: string[] = []): string[] {
  const patience = flags.includes("--timeout") ? [] : ["--timeout", "30s"];
  const last = typeof target === "string" ? [target] : ["--", ...target];
  return ["probe", ...patience, ...flags, ...last];
}

/** Runs `staple probe --json`, which must get as far as printing a report. */
export async function probe(
  staple: Staple,
  target: Target,
  flags: string[] = [],
  options?: RunOptions,
): Promise<Report & { exit: Exit }> {
  const exit = await staple.run(probing(target, ["--json", ...flags]), options);
  const [report] = parseJsonLines<Report>(exit.stdout);
  if (!report) throw new Error(`staple probe exited with ${exit.code}: ${exit.stderr}`);
  return { ...report, exit };
}

async function read<T>(node: StapleNode, path: string, init?: RequestInit): Promise<T> {
  const response = await node.api(`/api/v1${path}`, init);
  if (!response.ok) throw new Error(`${path} got ${response.status}: ${await response.text()}`);
  return (await response.json()) as T;
}

/** Presses the re-run button. */
export function rerun(node: StapleNode, body: object = {}): Promise<Report> {
  return read(node, `/mcps/${node.mcp_id}/reports`, {
    method: "POST",
    headers: { "content-type": "application/json" },
    body: JSON.stringify({ timeout_ms: 30_000, ...body }),
  });
}

/** What a request says to pick the agent that called last. */
export async function asLatestAgent(node: StapleNode): Promise<{ caller: string }> {
  const { callers } = await read<{ callers: { id: string }[] }>(
    node,
    `/mcps/${node.mcp_id}/callers`,
  );
  return { caller: callers[0].id };
}

/** The newest first. */
export async function history(node: StapleNode): Promise<Heading[]> {
  return (await read<{ reports: Heading[] }>(node, `/mcps/${node.mcp_id}/reports`)).reports;
}

export function stored(node: StapleNode, id: string): Promise<Report> {
  return read(node, `/reports/${id}`);
}

export async function firstReport(node: StapleNode): Promise<Report> {
  const { id } = await waitFor("a report", async () => (await history(node)).at(-1));
  return stored(node, id);
}
