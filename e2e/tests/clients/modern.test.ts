// The official clients that speak 2026-07-28 do so through Staple, and leave the right rows.

import { python } from "../../clients/python.ts";
import { typescript2 } from "../../clients/typescript.ts";
import {
  bulkOrder,
  describe,
  expect,
  modernRoutes,
  nothingPending,
  problems,
  putInFront,
  type Row,
  smallOrder,
  startPythonEverything,
  test,
} from "../../harness/index.ts";

const told = (rows: Row[]) => rows.map((row) => [row.text, row.outcome_text]);
const calls = (rows: Row[]) => rows.filter((row) => row.method === "tools/call");

describe.for([
  ["TypeScript 2.x", typescript2],
  ["Python", python],
] as const)("the %s client", ([, visit]) => {
  test.for(modernRoutes)("visits the shop over %s", async (route, { staple, shop }) => {
    const { address, node } = await putInFront(staple, shop, route);

    const { toolCount, replies } = await visit(address, [
      { name: "place_order", arguments: { ...smallOrder, region: "Zürich" } },
      { name: "place_order", arguments: bulkOrder },
      { name: "restock", arguments: {} },
      { name: "refund", arguments: {} },
    ]);

    expect(replies).toEqual([
      "Ordered 1 × stapler for 900 cents",
      expect.stringContaining("percent"),
      "Restocked",
      "Refunded Ada because Ada",
    ]);
    expect(shop.received("initialize"), "nothing fell back to a legacy revision").toEqual([]);

    await staple.row({ tool: "refund", outcome: "ok" });
    await staple.rowsWhen(nothingPending);
    await node?.stop();
    const rows = await staple.rows();
    expect(rows[0]).toMatchObject({ text: "my-client called server/discover", outcome: "ok" });
    expect(told(rows)).toContainEqual([
      "my-client asked what's available",
      `Found ${toolCount} tools`,
    ]);
    expect(told(calls(rows))).toEqual([
      ["my-client tried place_order", "It worked"],
      ["my-client tried place_order", "That call came back with a problem"],
      ["my-client tried restock", "It worked"],
      ["my-client tried refund", "It worked"],
    ]);
    expect(problems(rows)).toEqual([calls(rows)[1]]);
    expect(rows.filter((row) => row.method !== null && row.client !== "my-client")).toEqual([]);
  });

  test("answers the Python server's requests for input, each call one row", async ({ staple }) => {
    const server = await startPythonEverything();
    const node = await staple.up(server.url);
    const tools = ["elicitation", "sampling", "list_roots", "multiple_inputs"].map(
      (kind) => `test_input_required_result_${kind}`,
    );

    const { replies } = await visit(
      node.mcp_url,
      tools.map((name) => ({ name, arguments: {} })),
    );

    expect(replies).toEqual([
      expect.stringContaining("Ada"),
      expect.stringContaining("A canned completion"),
      expect.stringContaining("1 root"),
      "All inputs received.",
    ]);
    await node.stop();
    const rows = await staple.rows();
    expect(told(calls(rows))).toEqual(
      tools.map((tool) => [`my-client tried ${tool}`, "It worked"]),
    );
    expect(rows.filter((row) => row.outcome !== "ok" || row.client !== "my-client")).toEqual([]);
  });
});
