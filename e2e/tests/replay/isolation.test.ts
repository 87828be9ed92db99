// A replay talks to the server on its own, as the recorded client did, beside the live agent.

import {
  bulkOrder,
  connect,
  expect,
  parseJsonLines,
  putInFront,
  routes,
  routesAndEras,
  smallOrder,
  test,
  waitFor,
} from "../../harness/index.ts";
import type { Received } from "../../servers/shop/journal.ts";

/** What tells one MCP session from another on any transport. */
const mcpSessionOf = ({ pid, url, headers }: Received) => [pid, url, headers["mcp-session-id"]];

test.for(routes)(
  "it repeats the recorded handshake in its own MCP session: %s",
  async (route, { staple, shop }) => {
    const { address } = await putInFront(staple, shop, route);
    const client = await connect(address, {
      capabilities: { elicitation: {}, experimental: { loyalty: { tier: 2 } } },
      supportedProtocolVersions: ["2025-06-18"],
    });
    await client.callTool({ name: "place_order", arguments: smallOrder });
    const { id } = await staple.row({ tool: "place_order" });
    const [agentHello, , agentCall] = shop.received();

    await staple.replay(id);

    const replayed = shop.received().slice(3);
    const messages = replayed.map(({ body }) => JSON.parse(body));
    expect(messages).toMatchObject([
      { method: "initialize" },
      { method: "notifications/initialized" },
      { method: "tools/call" },
    ]);
    expect(messages[0].params).toEqual(JSON.parse(agentHello.body).params);
    expect(messages[0].params.protocolVersion).toBe("2025-06-18");
    expect(messages[0].id, "an id is used once in an MCP session").not.toBe(messages[2].id);
    expect(mcpSessionOf(replayed[2])).toEqual(mcpSessionOf(replayed[1]));
    expect(mcpSessionOf(replayed[2])).not.toEqual(mcpSessionOf(agentCall));
  },
);

test("it repeats the handshake of the client that made the call", async ({ staple, shop }) => {
  const node = await staple.up((await shop.listen()).url);
  const first = await connect(node.mcp_url, { name: "first" });
  await connect(node.mcp_url, { name: "second" });
  await first.callTool({ name: "place_order", arguments: smallOrder });

  await staple.replay((await staple.row({ tool: "place_order" })).id);

  const greeters = shop
    .received("initialize")
    .map(({ body }) => JSON.parse(body).params.clientInfo);
  expect(greeters).toMatchObject([{ name: "first" }, { name: "second" }, { name: "first" }]);
});

test.for(routesAndEras)(
  "the live agent notices nothing: %s, %s",
  async ([route, era], { staple, shop }) => {
    const { address } = await putInFront(staple, shop, route);
    const client = await connect(address, { era });
    const surprises: Error[] = [];
    client.onerror = (error) => surprises.push(error);
    const inFlight = client.callTool({ name: "await_delivery" });
    const { id } = await staple.row({ tool: "await_delivery", outcome: "pending" });

    // The replay carries the id that the agent is still waiting on.
    const replay = staple.replay(id);
    await waitFor("both calls to reach the shop", () => shop.received("tools/call").length === 2);
    shop.deliver();

    expect((await replay).row.outcome).toBe("ok");
    expect(await inFlight).toMatchObject({ content: [{ text: "Delivered" }] });
    expect(await client.callTool({ name: "place_order", arguments: smallOrder })).toMatchObject({
      content: [{ text: "Ordered 1 × stapler for 900 cents" }],
    });
    expect(surprises).toEqual([]);
    expect(await staple.row({ id })).toMatchObject({ outcome: "ok", origin: "agent" });
  },
);

test("all its traffic is flagged in the log, the ticker and the export", async ({
  staple,
  shop,
}) => {
  const server = await shop.listen();
  const ticker = staple.start(["up", server.url, "--port", "0", "--ui-port", "0"]);
  const agentUrl = await waitFor("the agent URL", () =>
    ticker.stdout.match(/http:\S+\/mcp/g)?.find((url) => url !== server.url),
  );
  const client = await connect(agentUrl);
  await client.callTool({ name: "place_order", arguments: bulkOrder });
  const original = await staple.row({ tool: "place_order" });

  const { row } = await staple.replay(original.id);

  await ticker.printed(/replay.*place_order|place_order.*replay/i);
  await client.close();
  await ticker.stop();
  const replayRows = (await staple.rows("--all")).filter(({ origin }) => origin === "replay");
  expect(replayRows.filter(({ supporting }) => !supporting)).toEqual([row]);
  expect(replayRows).toContainEqual(
    expect.objectContaining({ method: "initialize", supporting: true }),
  );
  expect(replayRows.filter(({ text }) => text.includes("my-client"))).toEqual([]);

  const { stdout } = await staple.run(["export"]);
  const calls = parseJsonLines<{ body?: string; origin?: string }>(stdout).filter(({ body }) =>
    body?.includes('"tools/call"'),
  );
  expect(calls.map(({ origin }) => origin)).toEqual(["agent", "replay"]);
});
