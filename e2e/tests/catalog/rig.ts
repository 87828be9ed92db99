// The edge's rig, and beside it the catalog's commands and routes.

import { readFileSync, statSync } from "node:fs";
import { entriesUnder, parseJsonLines, type Staple, type StapleNode } from "../edge/rig/index.ts";

export * from "../edge/rig/index.ts";

export interface Mcp {
  id: string;
  slug: string;
  name: string;
  enabled: boolean;
  server: { id: string; kind: string; target: string; folder: string | null; enabled: boolean };
  auth: string;
  headers: { name: string; value: string }[];
  variables: { name: string; value: string }[];
  tools_filter: string[] | null;
  session: string | null;
}

export interface ImportOutcome {
  client: string | null;
  entries: {
    name: string;
    status: "added" | "known" | "skipped";
    reason: string | null;
    notes: string[];
    target: string | null;
    slug: string | null;
  }[];
  inputs: { id: string }[];
}

/** Runs `staple mcps …`, which must succeed, and parses each line that it prints. */
export async function mcps<T = Mcp>(staple: Staple, verb: string, ...args: string[]): Promise<T[]> {
  const { code, stdout, stderr } = await staple.run(["mcps", verb, "--json", ...args]);
  if (code !== 0) throw new Error(`staple mcps ${verb} exited with ${code}: ${stderr}`);
  return parseJsonLines(stdout);
}

export async function importList(staple: Staple, file: string, ...flags: string[]) {
  return (await mcps<ImportOutcome>(staple, "import", file, ...flags))[0];
}

export type Api = Pick<StapleNode, "api">;

/** Starts `staple serve`: the pages and the API, in front of no server. */
export async function serve(staple: Staple) {
  const program = staple.start(["serve", "--json", "--listen", "127.0.0.1:0"]);
  const [firstLine] = await program.printed(/^.*\n/);
  const urls: Pick<StapleNode, "api_url" | "inspector_url"> = JSON.parse(firstLine);
  const headers = { authorization: `Bearer ${staple.token}`, "content-type": "application/json" };
  return {
    ...urls,
    stop: () => program.stop(),
    api: (path: string, init?: RequestInit) =>
      fetch(new URL(path, urls.api_url), { ...init, headers }),
  };
}

/** Calls a route under `/api/v1`, whatever it answers. */
export async function ask(node: Api, method: string, path: string, body?: object) {
  const response = await node.api(`/api/v1${path}`, {
    method,
    headers: { "content-type": "application/json" },
    body: JSON.stringify(body),
  });
  const text = await response.text();
  return { status: response.status, text, body: text ? JSON.parse(text) : null };
}

/** Changes an instance, or with `servers` an entry of the catalog. It must succeed. */
export async function change(node: Api, id: string, changes: object, what = "mcps") {
  const { status, text, body } = await ask(node, "PATCH", `/${what}/${id}`, changes);
  if (status !== 200) throw new Error(`The change was refused with ${status}: ${text}`);
  return body;
}

/** Each planted secret, which starts with `planted-`, in these texts or in the data folder. */
export function leaks(staple: Staple, ...texts: string[]): string[] {
  const files = entriesUnder(staple.home).filter((entry) => statSync(entry).isFile());
  const all = [...texts, ...files.map((file) => readFileSync(file, "latin1"))];
  return [...new Set(all.join("\n").match(/planted-[\w-]+/g))];
}
