// The routes that refresh an instance's tools and execute one, and each way in which they fail.

import {
  arrivalOf,
  bulkOrder,
  callsOf,
  connect,
  connections,
  type Exchange,
  expect,
  MODERN,
  mcps,
  Playground,
  reach,
  result,
  rpcError,
  said,
  serve,
  smallOrder,
  startEverything,
  startUpstream,
  test,
} from "./rig/index.ts";

test.for(["/api/v1", "/bodhi/v1/apps"])(
  "refresh and execute answer under %s",
  async (prefix, { staple, shop }) => {
    const { node, id } = await Playground.of(staple, (await shop.listen()).url);
    const post = (path: string, body?: string) =>
      node.api(`${prefix}/mcps/${id}/tools/${path}`, { method: "POST", body });
    const params = '{"item":"stapler", "quantity":1.0,"gift":null,"id":9007199254740993}';

    const list = await (await post("refresh")).json();
    const worked = await (
      await post("place_order/execute", JSON.stringify({ params: smallOrder }))
    ).json();
    const failed = await post("place_order/execute", `{"params":${params}}`);

    expect(list.tools).toContainEqual(expect.objectContaining({ name: "place_order" }));
    expect(await (await node.api(`/api/v1/mcps/${id}/tools`)).json()).toEqual(list);
    expect(Object.keys(worked)).toEqual(["result", "metadata"]);
    expect(said(worked)).toBe("Ordered 1 × stapler for 900 cents");
    expect(failed.status).toBe(200);
    expect(Object.keys(await failed.json())).toEqual(["error", "metadata"]);
    expect(callsOf(shop, "place_order")[1].body).toContain(`"arguments":${params}`);

    const { url } = await post("refresh");
    expect((await fetch(url, { method: "POST" })).status).toBe(401);
    expect(
      (await fetch(url.replace("refresh", "restock/execute"), { method: "POST" })).status,
    ).toBe(401);
    expect((await post("restock/execute", '{"params":[]}')).status).toBe(400);
    expect((await post("restock/execute", "{")).status).toBe(400);
    expect((await node.api(`${prefix}/mcps/nobody/tools/refresh`, { method: "POST" })).status).toBe(
      404,
    );
    expect(callsOf(shop, "restock")).toEqual([]);
  },
);

test("each way in which a call fails has its code, and the call is sent once", async ({
  staple,
}) => {
  const failures: Record<string, [words: RegExp, (exchange: Exchange, id: string) => void]> = {
    tool_error: [
      /^Sold out$/,
      (exchange, id) =>
        exchange.answer(
          result(id, { isError: true, content: [{ type: "text", text: "Sold out" }] }),
        ),
    ],
    rpc_error: [
      /^No such shelf$/,
      (exchange, id) => exchange.answer(rpcError(id, -32602, "No such shelf")),
    ],
    http_error: [
      /HTTP 500.*Out of memory/,
      (exchange) => exchange.answer("Out of memory", 500, { "content-type": "text/plain" }),
    ],
    sign_in_needed: [/sign in/, (exchange) => exchange.answer("", 401)],
    no_answer: [/connection/, ({ request }) => request.socket.destroy()],
    timed_out: [/said nothing/, () => {}],
  };
  const ratio = { type: "number", "x-mcp-header": "Ratio" };
  const tools = [{ name: "misdefined", inputSchema: { properties: { ratio } } }];
  const sent: string[] = [];
  const upstream = await startUpstream((exchange) => {
    const { id, method, params } = JSON.parse(exchange.body.toString());
    if (method !== "tools/call")
      return exchange.answer(result(id, { supportedVersions: [MODERN], tools }));
    sent.push(params.name);
    failures[params.name][1](exchange, id);
  });
  const playground = await Playground.of(staple, upstream.url);

  for (const [code, [words]] of Object.entries(failures)) {
    const patience = code === "timed_out" ? { timeout_ms: 1_000 } : {};
    expect.soft(await playground.execute(code, {}, patience)).toMatchObject({
      error: expect.stringMatching(words),
      metadata: { code, attempt: expect.any(String) },
    });
  }
  expect((await playground.execute("misdefined")).metadata.code).toBe("invalid_tool");
  expect(sent).toEqual(Object.keys(failures));

  upstream.close();
  expect((await playground.execute("any")).metadata.code).toBe("unreachable");
  expect((await playground.ask("POST", "/tools/refresh")).body.error).toMatchObject({
    code: "unreachable",
    message: expect.stringContaining(upstream.host),
  });
});

test("the filter and the switch stop a call before the server, and a sign-in stops a refresh", async ({
  staple,
  shop,
}) => {
  const { url } = await shop.listen("http", ["the-right-token"]);
  const playground = await Playground.of(staple, url);
  expect(await playground.ask("POST", "/tools/refresh")).toMatchObject({
    status: 409,
    body: { error: { code: "sign_in_needed" } },
  });

  const headers = [{ name: "Authorization", value: "Bearer the-right-token" }];
  await playground.must("PATCH", "", { headers, tools_filter: ["restock"] });
  expect((await playground.must("POST", "/tools/refresh")).tools).toHaveLength(6);
  expect((await playground.execute("place_order", smallOrder)).metadata.code).toBe("tool_filtered");

  await playground.must("PATCH", "", { enabled: false });
  expect((await playground.execute("restock")).metadata.code).toBe("disabled");
  expect((await playground.ask("POST", "/tools/refresh")).body.error.code).toBe("disabled");
  expect(shop.received("tools/call")).toEqual([]);
});

test("a command's child is kept between calls, and a refresh runs the edited code", async ({
  staple,
  shop,
}) => {
  const playground = await Playground.of(staple, shop.command);
  await playground.execute("restock");
  shop.fix();
  expect((await playground.execute("place_order", bulkOrder)).metadata.code).toBe("tool_error");

  await playground.must("POST", "/tools/refresh");
  expect(said(await playground.execute("place_order", bulkOrder))).toContain("Ordered 12");

  shop.sabotage("A typo in the price list");
  expect((await playground.ask("POST", "/tools/refresh")).text).toContain(
    "A typo in the price list",
  );
  expect((await playground.must("GET", "/tools")).tools).toHaveLength(6);
});

test.for(connections)(
  "%s, %s: calls share one connection, and a slow one holds no other up",
  async ([transport, revision], { staple, shop }) => {
    const playground = await Playground.of(staple, (await reach(shop, transport)).target, {
      revision,
    });
    const quantities = [1, 2, 3, 4, 5, 6, 7, 8];

    const slow = playground.execute("await_delivery");
    const orders = await Promise.all(
      quantities.map((quantity) =>
        playground.execute("place_order", { item: "staples", quantity }),
      ),
    );
    await arrivalOf(shop, "await_delivery");
    shop.deliver();

    expect(said(await slow)).toBe("Delivered");
    expect(orders.map(said)).toEqual(
      quantities.map((n) => `Ordered ${n} × staples for ${n * 150} cents`),
    );
    const shown = await Promise.all(orders.map(({ metadata }) => staple.show(metadata.attempt)));
    expect(shown.map((detail) => JSON.parse(detail.arguments ?? "").quantity)).toEqual(quantities);
    const handshakes = shop.received(revision === MODERN ? "server/discover" : "initialize");
    // HTTP+SSE is found out by a first `initialize` that is refused.
    expect(handshakes.filter(({ url }) => url !== "/sse")).toHaveLength(1);
  },
);

test("a call goes to the `staple stdio` that a client started, which has its environment", async ({
  staple,
  shop,
}) => {
  const command = staple.standIn(shop.command);
  const agent = await connect({ command, env: { ...staple.env, SHOP_BRANCH: "north" } });
  const [{ id }] = await mcps(staple, "list");
  const playground = new Playground(staple, await serve(staple), id);

  expect(said(await playground.execute("describe_branch"))).toMatch(/^Branch north/);
  const refund = await playground.attend("refund");
  for (const answer of ["stapler", "it jams"]) {
    const { question } = await refund.next("question");
    await refund.answer(question, { result: { action: "accept", content: { answer } } });
  }
  expect(said(await refund.done())).toBe("Refunded stapler because it jams");
  expect((await agent.listTools()).tools).toHaveLength(6);

  await agent.close();
  expect(said(await playground.execute("describe_branch"))).toMatch(/^Branch north/);
});

test("resources, prompts and completions are asked for in the same way", async ({ staple }) => {
  const playground = await Playground.of(staple, (await startEverything()).url);
  const ask = async (method: string, params?: object) =>
    (await playground.must("POST", "/requests", { method, params })).result;

  const [{ uri }] = (await ask("resources/list")).resources;
  const ref = { type: "ref/prompt", name: "completable-prompt" };

  expect((await ask("resources/read", { uri })).contents).toMatchObject([{ uri }]);
  expect((await ask("resources/templates/list")).resourceTemplates).not.toEqual([]);
  expect((await ask("prompts/get", { name: "simple-prompt" })).messages).toHaveLength(1);
  const argument = { name: "department", value: "Eng" };
  expect((await ask("completion/complete", { ref, argument })).completion.values).toEqual([
    "Engineering",
  ]);
  expect((await playground.ask("POST", "/requests", { method: "tools/call" })).status).toBe(400);
});
