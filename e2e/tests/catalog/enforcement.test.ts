// Both switches and the filter hold for every caller, from the moment that they are changed.

import {
  ask,
  change,
  connect,
  expect,
  mcps,
  putInFront,
  routesAndEras,
  serve,
  smallOrder,
  test,
} from "./rig.ts";

const order = { name: "place_order", arguments: smallOrder };
const branch = { name: "describe_branch", arguments: {} };

test.for(routesAndEras)(
  "a connected agent, over %s (%s)",
  async ([route, era], { staple, shop }) => {
    const { address } = await putInFront(staple, shop, route);
    let client = await connect(address, { era });
    // The catalog is changed by a process other than the one in front of the server.
    const other = await serve(staple);
    const listed = async () => (await client.listTools()).tools.map(({ name }) => name);
    const everyTool = await listed();
    await expect.poll(() => mcps(staple, "list")).toMatchObject([{ live: true }]);
    const [{ slug, server }] = await mcps(staple, "list");

    await mcps(staple, "set", slug, "--tools", "describe_branch,restock");
    await expect(client.callTool(order)).rejects.toThrow(/place_order/);
    expect(await listed()).toEqual(["describe_branch", "restock"]);
    await client.callTool(branch);

    await change(other, slug, { tools_filter: [] });
    await expect(client.callTool(branch)).rejects.toThrow(/describe_branch/);
    expect(await listed()).toEqual([]);

    await change(other, slug, { tools_filter: null, enabled: false });
    await expect(client.callTool(order)).rejects.toThrow(/disabled/i);

    await change(other, server.id, { enabled: false }, "servers");
    await change(other, slug, { enabled: true });
    await expect(client.callTool(order)).rejects.toThrow(/disabled/i);

    await change(other, server.id, { enabled: true }, "servers");
    // Switching off ends standing streams, and over HTTP+SSE the stream is the MCP session.
    if (route === "HTTP+SSE") client = await connect(address);
    expect(await listed()).toEqual(everyTool);
    await client.callTool(order);

    const reached = shop.received("tools/call").map(({ body }) => JSON.parse(body).params.name);
    expect(reached).toEqual([branch.name, order.name]);
    const refused = await staple.row({ tool: order.name, outcome: "failed" });
    expect(refused.notes).toMatchObject([{ code: "tool_filtered" }]);
  },
);

test.for(["a URL", "a command"])("replay and execute, on %s", async (kind, { staple, shop }) => {
  const node = await staple.up(kind === "a URL" ? (await shop.listen()).url : shop.command);
  await (await connect(node.mcp_url)).callTool(order);
  const { id: attempt } = await staple.row({ tool: order.name });
  const [{ id, server }] = await mcps(staple, "list");
  const path = `/mcps/${id}/tools/${order.name}/execute`;
  const execute = async () => (await ask(node, "POST", path, { params: smallOrder })).body;
  async function expectRefused(code: string) {
    expect(await execute()).toMatchObject({ error: expect.any(String), metadata: { code } });
    expect((await staple.run(["replay", attempt])).code).toBe(1);
  }

  await change(node, id, { tools_filter: [branch.name] });
  await expectRefused("tool_filtered");
  const { body: fetched } = await ask(node, "POST", `/mcps/${id}/tools/refresh`);
  expect(fetched.tools, "the owner still sees every tool").toHaveLength(6);
  await change(node, id, { tools_filter: null, enabled: false });
  await expectRefused("disabled");
  await change(node, server.id, { enabled: false }, "servers");
  await change(node, id, { enabled: true });
  await expectRefused("disabled");
  await change(node, server.id, { enabled: true }, "servers");
  expect(await execute()).toHaveProperty("result");

  await change(node, id, { tools_filter: [] });
  await node.stop();
  expect((await staple.run(["replay", attempt])).code, "with no node running").toBe(1);
  expect(shop.received("tools/call")).toHaveLength(2);
});

test("a filter that is already set holds from a stand-in's first line", async ({ staple }) => {
  await mcps(staple, "add", "--name", "mirror", "--", "cat");
  await mcps(staple, "set", "mirror", "--no-tools");

  const { stdout } = await staple.run(["stdio", "--", "cat"], {
    input: '{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"refund"}}\n',
  });

  expect(JSON.parse(stdout)).toMatchObject({
    id: 1,
    error: { message: expect.stringContaining("refund") },
  });
});
