// A server that knows its users by their tokens, and remembers in whose name each request came.

import { hello, result, rpcError, startUpstream, toolResult } from "../../edge/rig/index.ts";

export const tokens = {
  ann: "token-of-ann-5c1d9e",
  bob: "token-of-bob-7a42f0",
  own: "token-of-the-mcp-93be61",
};

const tools = ["whoami", "pay"].map((name) => ({
  name,
  inputSchema: { type: "object" },
  annotations: { readOnlyHint: true },
}));

/** Anybody may ask `whoami`, and anybody but Ann may `pay`. */
export async function startBank() {
  const callers: string[] = [];
  const upstream = await startUpstream((exchange) => {
    const presented = exchange.request.headers.authorization;
    const known = Object.entries(tokens).find(([, token]) => presented === `Bearer ${token}`);
    const name = known?.[0] ?? "nobody";
    callers.push(name);
    if (exchange.request.method !== "POST") return exchange.answer("", 405);

    const { id, method, params } = JSON.parse(exchange.body.toString());
    if (id === undefined) return exchange.answer("", 202);
    if (method === "initialize") return exchange.answer(result(id, JSON.parse(hello).result));
    if (method === "tools/list") return exchange.answer(result(id, { tools }));
    if (method !== "tools/call") return exchange.answer(rpcError(id, -32601, "Not found"));
    const isForbidden = params.name === "pay" && name === "ann";
    exchange.answer(toolResult(id, isForbidden ? "Forbidden" : name, isForbidden));
  });

  /** The users in whose name any request came while `feature` was used. */
  async function callersDuring(feature: () => Promise<unknown>): Promise<string[]> {
    const before = callers.length;
    await feature();
    return [...new Set(callers.slice(before))].sort();
  }
  return { ...upstream, callersDuring };
}
