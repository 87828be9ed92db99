// What a server says while it works on a call is kept under that call.

import {
  connect,
  expect,
  paramsBetween,
  putInFront,
  replyText,
  routesAndEras,
  startPythonEverything,
  test,
} from "../../harness/index.ts";

test.for(routesAndEras)(
  "progress and logs stay under their call: %s, %s",
  async ([route, era], { staple, shop }) => {
    const { address } = await putInFront(staple, shop, route);
    const client = await connect(address, { era });
    const _meta = era === "modern" ? { "io.modelcontextprotocol/logLevel": "info" } : {};

    await client.callTool({ name: "restock", _meta }, { onprogress: () => {} });

    const detail = await staple.show((await staple.row({ tool: "restock" })).id);
    expect(paramsBetween(detail, "notifications/progress")).toMatchObject([
      { progress: 1 },
      { progress: 2 },
      { progress: 3 },
    ]);
    expect(paramsBetween(detail, "notifications/message")).toMatchObject([
      { data: "Restocking stapler" },
      { data: "Restocking staples" },
      { data: "Restocking remover" },
    ]);
    const methods = (await staple.rows()).map((row) => row.method);
    expect(methods).not.toContain("notifications/progress");
    expect(methods).not.toContain("notifications/message");
  },
);

test("a call whose stream is closed and resumed is one attempt", async ({ staple }) => {
  const server = await startPythonEverything();
  const node = await staple.up(server.url);
  const client = await connect(node.mcp_url);

  await client.callTool({ name: "test_reconnection" });

  await client.close();
  await node.stop();
  const rows = await staple.rows();
  const calls = rows.filter((row) => row.method === "tools/call");
  expect(calls).toMatchObject([{ tool: "test_reconnection", outcome: "ok" }]);
  expect(rows.filter((row) => row.outcome !== "ok")).toEqual([]);
  const detail = await staple.show(calls[0].id);
  expect(replyText(detail)).toBe("Reconnection test completed");
  expect(paramsBetween(detail, "notifications/message")).toMatchObject([
    { data: "Before disconnect" },
    { data: "After reconnect" },
  ]);
});
