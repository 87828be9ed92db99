// Everything that Staple will tell of a session, through each command, route and tool.

import { ask, type StapleNode } from "../../catalog/rig.ts";
import { codingAgent } from "../../loop/rig/coding-agent.ts";
import type { Place } from "./places.ts";

/** By where each text came from. */
export async function outputsOf({ developer, keeper }: Place, node: StapleNode) {
  const { session, mcp_id } = node;
  const ids = (await developer.rows(session)).map(({ id }) => id);
  const commands = [
    ["sessions"],
    ["log", session],
    ["log", session, "--json"],
    ...["jsonl", "har", "test"].map((format) => ["export", session, "--format", format]),
    ...ids.map((id) => ["show", id]),
  ];
  const routes = [
    ...["/sessions", "/servers", "/mcps", `/mcps/${mcp_id}/callers`],
    ...["attempts", "clients", "tools", "choices", "snippets"].map(
      (part) => `/sessions/${session}/${part}`,
    ),
    ...ids.map((id) => `/attempts/${id}`),
  ];

  const outputs: Record<string, string> = {};
  for (const args of commands) {
    const { code, stdout, stderr } = await developer.run(args);
    if (code !== 0) throw new Error(`staple ${args.join(" ")} exited with ${code}: ${stderr}`);
    outputs[`staple ${args.join(" ")}`] = stdout + stderr;
  }
  for (const route of routes) {
    const { status, text } = await ask(node, "GET", route);
    if (status !== 200) throw new Error(`${route} drew ${status}: ${text}`);
    outputs[route] = text;
  }
  const agent = await codingAgent(keeper);
  outputs[`list_mcps ${session}`] = (await agent.call("list_mcps")).text;
  for (const attempt of ids) {
    outputs[`read_attempt ${attempt}`] = JSON.stringify(
      await agent.use("read_attempt", { attempt }),
    );
    // A row that is no request has no curl command, and says so.
    outputs[`curl ${attempt}`] = await (await node.api(`/api/v1/attempts/${attempt}/curl`)).text();
  }
  return outputs;
}
