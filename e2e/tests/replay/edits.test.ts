// A replay may change the arguments, and changes nothing else.

import {
  bulkOrder,
  connect,
  type Era,
  expect,
  putInFront,
  replyText,
  routesAndEras,
  type Shop,
  type Staple,
  test,
} from "../../harness/index.ts";

/** Records a client that lists the tools and places an order over HTTP. Returns the call's id. */
async function recordOrder(staple: Staple, shop: Shop, order: object, era?: Era): Promise<string> {
  const node = await staple.up((await shop.listen()).url);
  const client = await connect(node.mcp_url, { era });
  await client.listTools();
  await client.callTool({ name: "place_order", arguments: { ...order } });
  return (await staple.row({ tool: "place_order" })).id;
}

function lastOrder(shop: Shop) {
  const [{ body, headers }] = shop.received("tools/call").slice(-1);
  return { body, headers, arguments: JSON.parse(body).params.arguments };
}

test.for(routesAndEras)(
  "an edit is typed by the tool's schema: %s, %s",
  async ([route, era], { staple, shop }) => {
    const { address } = await putInFront(staple, shop, route);
    const client = await connect(address, { era });
    await client.listTools();
    await client.callTool({ name: "place_order", arguments: bulkOrder });
    const { id } = await staple.row({ tool: "place_order", outcome: "failed" });

    const { code, row } = await staple.replay(id, "quantity=2", "gift=true", "postcode=1100");

    expect(lastOrder(shop).arguments).toEqual({
      item: "stapler",
      quantity: 2,
      gift: true,
      postcode: "1100",
    });
    expect({ code, ...row }).toMatchObject({ code: 0, outcome: "ok", replay_of: id });
    expect(replyText(await staple.show(row.id))).toBe("Ordered 2 × stapler for 1800 cents");
  },
);

test("an edit is typed even if the agent never listed the tools", async ({ staple, shop }) => {
  const node = await staple.up((await shop.listen()).url);
  const client = await connect(node.mcp_url);
  await client.callTool({ name: "place_order", arguments: bulkOrder });
  const { id } = await staple.row({ tool: "place_order" });

  await staple.replay(id, "quantity=2", "postcode=1100");

  expect(lastOrder(shop).arguments).toEqual({ item: "stapler", quantity: 2, postcode: "1100" });
});

test("the bytes around an edit stay as they were", async ({ staple, shop }) => {
  const id = await recordOrder(staple, shop, { quantity: 12, item: "stapler" });
  const original = lastOrder(shop).body;

  await staple.replay(id, "quantity=3");

  expect(lastOrder(shop).body).toBe(original.replace('"quantity":12', '"quantity":3'));
});

test("NAME:=JSON is sent as written, whatever the schema says", async ({ staple, shop }) => {
  const id = await recordOrder(staple, shop, bulkOrder);

  const { code } = await staple.replay(id, 'quantity:="two"', "serial:=[9007199254740993,1.0]");

  expect(lastOrder(shop).body).toContain('"quantity":"two","serial":[9007199254740993,1.0]');
  expect(code).toBe(1);
});

test("--args replaces all the arguments", async ({ staple, shop }) => {
  const id = await recordOrder(staple, shop, { ...bulkOrder, gift: true });

  await staple.replay(id, "--args", '{"item":"remover","quantity":1.0}');

  expect(lastOrder(shop).body).toContain('"arguments":{"item":"remover","quantity":1.0}');
});

test.for([
  [["quantity=many"], "quantity"],
  [["gift=perhaps"], "gift"],
  [["quantity:={"], "quantity"],
  [["quantity"], "quantity"],
  [["--args", "[1"], "JSON object"],
] as const)("%j is wrong usage, and nothing is called", async ([edit, named], { staple, shop }) => {
  const id = await recordOrder(staple, shop, bulkOrder);

  const { code, stderr } = await staple.run(["replay", id, ...edit]);

  expect(stderr).toContain(named);
  expect(code).toBe(2);
  expect(shop.received("tools/call")).toHaveLength(1);
});

test("the Mcp-Param headers follow the arguments", async ({ staple, shop }) => {
  const id = await recordOrder(
    staple,
    shop,
    { item: "stapler", quantity: 1, region: "eu" },
    "modern",
  );
  const regionHeaderAfter = async (...edits: string[]) => {
    const { row } = await staple.replay(id, ...edits);
    expect(row.outcome, "the server checks headers against the body").toBe("ok");
    return lastOrder(shop).headers["mcp-param-region"];
  };

  expect(await regionHeaderAfter()).toBe("eu");
  expect(await regionHeaderAfter("region=us")).toBe("us");
  expect(await regionHeaderAfter("region=Zürich")).toBe("=?base64?WsO8cmljaA==?=");
  expect(await regionHeaderAfter("--args", '{"item":"stapler","quantity":1}')).toBeUndefined();
});

test("an argument that the original lacked gets its Mcp-Param header", async ({ staple, shop }) => {
  const id = await recordOrder(staple, shop, bulkOrder, "modern");

  await staple.replay(id, "region=us");

  expect(lastOrder(shop).headers).toMatchObject({
    "mcp-method": "tools/call",
    "mcp-name": "place_order",
    "mcp-param-region": "us",
  });
});
