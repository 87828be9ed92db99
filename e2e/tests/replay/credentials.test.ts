// Whose credentials a replay presents, and to whom.

import {
  connect,
  describe,
  type Era,
  expect,
  type HttpTransport,
  type Row,
  Shop,
  type Staple,
  smallOrder,
  test,
} from "../../harness/index.ts";

const tokens = { typed: "typed-7f3a91c2", agent: "agent-b64e05d8", instance: "instance-29c7e1aa" };
const header = (token: string) => ["--header", `Authorization: Bearer ${token}`];
const noteCodes = (row: Row) => row.notes.map(({ code }) => code);
const lastPresented = (shop: Shop) => shop.received("tools/call").at(-1)?.headers.authorization;

interface Recording {
  transport?: HttpTransport;
  era?: Era;
  /** For `staple up`. */
  flags?: string[];
}

/** Records an agent that signs in to a shop which accepts any of the tokens. */
async function recordOrder(staple: Staple, shop: Shop, { transport, era, flags }: Recording = {}) {
  const server = await shop.listen(transport, Object.values(tokens));
  const node = await staple.up(server.url, flags);
  const headers = { authorization: `Bearer ${tokens.agent}`, "x-api-key": `key-${tokens.agent}` };
  const client = await connect(node.mcp_url, { era, headers });
  await client.callTool({ name: "place_order", arguments: smallOrder });
  const { id } = await staple.row({ tool: "place_order", outcome: "ok" });
  return { id, node, server };
}

describe.for([
  ["http", "legacy"],
  ["http", "modern"],
  ["sse", "legacy"],
] as const)("%s, %s", ([transport, era]) => {
  test("--header comes first, then the agent's while its node runs, then the instance's", async ({
    staple,
    shop,
  }) => {
    const flags = header(tokens.instance);
    const { id, node } = await recordOrder(staple, shop, { transport, era, flags });
    const presented = async (...args: string[]) => {
      const { row } = await staple.replay(id, ...args);
      const isTheAgent = lastPresented(shop) === `Bearer ${tokens.agent}`;
      expect([row.outcome, ...noteCodes(row)]).toEqual(
        isTheAgent ? ["ok"] : ["ok", "other_caller"],
      );
      return lastPresented(shop);
    };

    expect(await presented(...header(tokens.typed))).toBe(`Bearer ${tokens.typed}`);
    expect(await presented()).toBe(`Bearer ${tokens.agent}`);
    await node.stop();
    expect(await presented()).toBe(`Bearer ${tokens.instance}`);
    expect(await presented(...header(tokens.typed))).toBe(`Bearer ${tokens.typed}`);
    expect(await presented(), "--header is not remembered").toBe(`Bearer ${tokens.instance}`);
  });

  test("it says so when it has none", async ({ staple, shop }) => {
    const { id, node } = await recordOrder(staple, shop, { transport, era });
    await node.stop();
    const seen = shop.received().length;

    const { code, row } = await staple.replay(id);

    expect(noteCodes(row)).toContain("no_credentials");
    expect({ code, outcome: row.outcome }).toEqual({ code: 1, outcome: "failed" });
    const sent = shop.received().slice(seen);
    const placeholders = sent.filter(
      ({ headers }) => headers.authorization || headers["x-api-key"],
    );
    expect(placeholders, "a redacted value is never sent").toEqual([]);
  });
});

test("every credential header of the agent's is used", async ({ staple, shop }) => {
  const { id } = await recordOrder(staple, shop);

  await staple.replay(id);

  expect(shop.received("tools/call")[1].headers["x-api-key"]).toBe(`key-${tokens.agent}`);
});

test("of two agents, the one that made the call lends its credentials", async ({
  staple,
  shop,
}) => {
  const { id, node } = await recordOrder(staple, shop);
  const headers = { authorization: `Bearer ${tokens.typed}` };
  const other = await connect(node.mcp_url, { name: "other", headers });
  await other.listTools();

  await staple.replay(id);

  expect(lastPresented(shop)).toBe(`Bearer ${tokens.agent}`);
});

test("a call that needed no credentials gets no note about them", async ({ staple, shop }) => {
  const node = await staple.up((await shop.listen()).url);
  const client = await connect(node.mcp_url);
  await client.callTool({ name: "place_order", arguments: smallOrder });
  await node.stop();

  const { row } = await staple.replay((await staple.row({ tool: "place_order" })).id);

  expect(row).toMatchObject({ outcome: "ok", notes: [] });
});

test("neither the agent's nor the instance's go to another server", async ({ staple, shop }) => {
  const { id } = await recordOrder(staple, shop, { flags: header(tokens.instance) });
  const otherShop = new Shop();
  const other = await otherShop.listen();

  const { row } = await staple.replay(id, "--on", other.url);

  expect(row.outcome).toBe("ok");
  expect(otherShop.received("tools/call")).toHaveLength(1);
  const everythingSeen = JSON.stringify(otherShop.received());
  expect(everythingSeen).not.toContain(tokens.agent);
  expect(everythingSeen).not.toContain(tokens.instance);
});

test("what a replay presents is redacted in the export", async ({ staple, shop }) => {
  const { id, node } = await recordOrder(staple, shop, { flags: header(tokens.instance) });
  await staple.replay(id, ...header(tokens.typed));
  await staple.replay(id);
  await node.stop();
  await staple.replay(id);

  const { stdout } = await staple.run(["export"]);

  expect(stdout.match(/tools\/call/g)).toHaveLength(4);
  expect(Object.values(tokens).filter((token) => stdout.includes(token))).toEqual([]);
});
