// A save restarts a stdio server under its clients, and the red calls are tried again.

import {
  afterSaving,
  BUG,
  bulkQuote,
  connect,
  expect,
  isRunning,
  namesIn,
  Relay,
  rechecksOf,
  replyText,
  saying,
  smallQuote,
  test,
} from "../rig/index.ts";

test.for(["legacy", "modern"] as const)(
  "%s: a saved fix turns a red call green, and the client never reconnects",
  async (era, { staple, stockroom }) => {
    const node = await staple.up(stockroom.command, ["--watch", stockroom.folder]);
    const client = await connect(node.mcp_url, { era });
    const mcpSession = client.transport?.sessionId;
    expect((await client.callTool(bulkQuote)).isError).toBe(true);
    const red = await staple.row({ tool: "quote", outcome: "failed" });

    const save = await afterSaving(node, () => stockroom.fix());

    expect(namesIn(save)).toEqual(["prices.ts"]);
    expect(save).toMatchObject({ error: null, replayed: 1, skipped: 0, tools_changed: false });
    const [green] = await rechecksOf(staple, red);
    expect(green).toMatchObject({ outcome: "ok", recheck: "fixed", verdict: "fixed" });
    expect(replyText(await staple.show(green.id))).toBe("9720 cents");

    expect(await client.callTool(bulkQuote)).toMatchObject(saying("9720 cents"));
    expect(client.transport?.sessionId).toBe(mcpSession);
    await expect.poll(() => isRunning(stockroom.pids("quote")[0])).toBe(false);
    await node.stop();
    const rows = await staple.rows();
    const hellos = rows.filter((row) => row.origin === "agent" && row.method === "initialize");
    expect(hellos).toHaveLength(era === "legacy" ? 1 : 0);
    expect(rows.filter((row) => row.outcome === "failed")).toEqual([red]);
  },
);

test("clients of both eras are told when a save changes the tools, and only then", async ({
  staple,
  stockroom,
}) => {
  const node = await staple.up(stockroom.command, ["--watch", stockroom.folder]);
  const told: string[] = [];
  const clients = await Promise.all(
    (["legacy", "modern"] as const).map(async (era) => {
      const onChanged = () => void told.push(era);
      const listChanged = { tools: { autoRefresh: false, debounceMs: 0, onChanged } };
      const client = await connect(node.mcp_url, { era, listChanged });
      await client.listTools();
      return client;
    }),
  );

  const unchanged = await afterSaving(node, () => stockroom.touch());
  const changed = await afterSaving(node, () => stockroom.addTool("count"));

  expect([unchanged.tools_changed, changed.tools_changed]).toEqual([false, true]);
  await expect.poll(() => new Set(told).size).toBe(2);
  for (const client of clients) {
    expect((await client.listTools()).tools.map(({ name }) => name)).toContain("count");
  }
  expect(told.sort()).toEqual(["legacy", "modern"]);
});

test("a server that no longer starts shows its error, and the next save recovers", async ({
  staple,
  stockroom,
}) => {
  const node = await staple.up(stockroom.command, ["--watch", stockroom.folder]);
  const client = await connect(node.mcp_url);
  await client.callTool(bulkQuote);
  const red = await staple.row({ tool: "quote", outcome: "failed" });
  const crash = 'throw new Error("No price list");';

  const broken = await afterSaving(node, () =>
    stockroom.edit("prices.ts", "const PRICES", `${crash} const PRICES`),
  );

  expect(broken).toMatchObject({ error: expect.stringContaining("No price list"), replayed: 0 });
  expect(broken.error).toMatch(/code 1\b/);
  await staple.rowsWhen((rows) => JSON.stringify(rows).includes("No price list"), "--problems");
  await expect(client.callTool(smallQuote)).rejects.toThrow();

  const recovered = await afterSaving(node, () => stockroom.edit("prices.ts", crash, ""));

  expect(recovered.error).toBeNull();
  expect((await rechecksOf(staple, red))[0].recheck).toBe("still_failing");
  expect(await client.callTool(smallQuote)).toMatchObject(saying("900 cents"));
});

test("a call in flight at a save is answered with an error, and not left to hang", async ({
  staple,
  stockroom,
}) => {
  const node = await staple.up(stockroom.command, ["--watch", stockroom.folder]);
  const client = await connect(node.mcp_url);
  stockroom.hold();
  const refused = expect(client.callTool(bulkQuote)).rejects.not.toThrow(/timed out/);
  await expect.poll(() => stockroom.pids("quote")).toHaveLength(1);

  await afterSaving(node, () => stockroom.fix());

  await refused;
  expect(await client.callTool(bulkQuote)).toMatchObject(saying("9720 cents"));
});

test("through a relay, a save on the developer's machine turns the relay's row green", async ({
  stockroom,
}) => {
  const developer = (await Relay.start()).owner.developer();
  const node = await developer.up(stockroom.command, ["--watch", stockroom.folder]);
  const client = await connect(node.mcp_url);
  expect(JSON.stringify(await client.callTool(bulkQuote))).toContain(BUG);
  const red = await developer.row({ tool: "quote", outcome: "failed" });

  const save = await afterSaving(node, () => stockroom.fix());

  expect(save).toMatchObject({ error: null, replayed: 1 });
  expect((await rechecksOf(developer, red))[0].verdict).toBe("fixed");
  expect(await client.callTool(bulkQuote)).toMatchObject(saying("9720 cents"));

  expect(await developer.json(["keep", red.id])).toEqual([{ id: red.id, marks: ["kept"] }]);
  const { calls } = JSON.parse((await developer.run(["export", "--format", "test"])).stdout);
  expect(calls).toMatchObject([{ tool: "quote", arguments: bulkQuote.arguments }]);
});
