// The other resource: routes that list, get, execute and refresh, for the MCPs that the user picked.

import {
  APP_NAME,
  App,
  answer,
  apiOf,
  ask,
  change,
  expect,
  grantsOf,
  holding,
  mcps,
  protect,
  said,
  shell,
  smallOrder,
  startUpstream,
  test,
} from "./rig/index.ts";

const namesOf = (tools: { name: string }[]) => tools.map(({ name }) => name);

test("an app uses the allowed tools of the picked MCPs, and no others", async ({
  staple,
  shop,
}) => {
  const [server, neighbour] = [await shop.listen("http", ["planted-key"]), await startUpstream()];
  const node = await staple.up(server.url);
  const [unpicked] = await mcps(staple, "add", neighbour.url);
  const { slug } = await change(node, node.mcp_id, {
    auth: "headers",
    headers: [{ name: "Authorization", value: "Bearer planted-key" }],
    tools_filter: ["place_order"],
  });
  const { access_token } = await (await App.register(node)).tokens(apiOf(node), [node.mcp_id]);
  const app = holding(access_token, node);
  const picked = `/apps/mcps/${node.mcp_id}`;
  const order = { params: smallOrder };

  const refreshed = await ask(app, "POST", `${picked}/tools/refresh`);
  const [listed, one] = [await ask(app, "GET", "/apps/mcps"), await ask(app, "GET", picked)];
  const ordered = await ask(app, "POST", `${picked}/tools/place_order/execute`, order);
  const blocked = await ask(app, "POST", `${picked}/tools/restock/execute`, { params: {} });
  const alias = await app.api(`/bodhi/v1${picked}`);

  expect(namesOf(refreshed.body.tools)).toEqual(["place_order"]);
  expect(listed.body.mcps).toEqual([one.body]);
  expect(one.body).toMatchObject({ id: node.mcp_id, slug, tools: refreshed.body.tools });
  expect(await alias.json()).toEqual(one.body);
  expect(said(ordered.body)).toMatch(/^Ordered 1/);
  expect(blocked.body.result).toBeUndefined();
  expect(shop.received("tools/call")).toHaveLength(1);
  const shown = [refreshed, listed, ordered, blocked].map(({ text }) => text).join();
  expect([shown.includes("planted-"), shown.includes(server.url)]).toEqual([false, false]);
  expect(JSON.stringify(shop.received())).not.toContain(access_token);
  expect(await staple.row({ tool: "place_order" }, node.session)).toMatchObject({
    origin: "app",
    client: APP_NAME,
  });

  for (const other of [unpicked.id, unpicked.slug].map((id) => `/apps/mcps/${id}`)) {
    expect((await ask(app, "GET", other)).status).toBe(404);
    expect((await ask(app, "POST", `${other}/tools/refresh`)).status).toBe(404);
    expect((await ask(app, "POST", `${other}/tools/echo/execute`, order)).status).toBe(404);
  }
  expect(neighbour.received).toEqual([]);
  expect((await ask(node, "GET", "/apps/mcps")).body.mcps).toHaveLength(2);
});

test("an app's token opens no other route, and none at all once it is revoked", async ({
  staple,
}) => {
  const { node } = await protect(staple);
  const registered = await App.register(node);
  const app = holding((await registered.tokens(apiOf(node), [node.mcp_id])).access_token, node);
  const [grant] = await grantsOf(node);
  const routes: [method: string, path: string, body?: object][] = [
    ["GET", "/me"],
    ["GET", "/sessions"],
    ["GET", "/grants"],
    ["POST", "/tokens", {}],
    ["GET", `/mcps/${node.mcp_id}`],
    ["PATCH", `/mcps/${node.mcp_id}`, { name: "Mine" }],
    ["POST", `/mcps/${node.mcp_id}/tools/echo/execute`, { params: {} }],
    [
      "POST",
      `/access-requests/${await registered.request(apiOf(node))}/answer`,
      { approved: true },
    ],
  ];

  for (const [method, path, body] of routes) {
    expect((await ask(app, method, path, body)).status, path).toBe(401);
  }
  expect(grant).toMatchObject({ kind: "api", resource: apiOf(node), mcps: [{ id: node.mcp_id }] });
  expect((await ask(app, "GET", "/apps/mcps")).status).toBe(200);
  await ask(node, "DELETE", `/grants/${grant.id}`);
  expect((await ask(app, "GET", "/apps/mcps")).status).toBe(401);
});

test("an approval has to pick MCPs that exist, and may be tried again", async ({ staple }) => {
  const { node } = await protect(staple);
  const id = await (await App.register(node)).request(apiOf(node));

  expect((await ask(node, "POST", `/access-requests/${id}/answer`)).status).toBe(400);
  for (const mcp_ids of [undefined, [], [node.mcp_id, "no-such-mcp"]]) {
    await expect(answer(node, id, { approved: true, mcp_ids })).rejects.toThrow(/with 40[04]/);
  }

  expect(await grantsOf(node)).toEqual([]);
  const back = await answer(node, id, { approved: true, mcp_ids: [node.mcp_id] });
  expect(back.searchParams.has("code")).toBe(true);
});

test("an app is not told a server's stderr", async ({ staple }) => {
  const dying = shell("read line; echo planted-stderr >&2; exit 1");
  const [{ id }] = await mcps(staple, "add", "--", ...dying);
  const node = await staple.up((await startUpstream()).url);
  const { access_token } = await (await App.register(node)).tokens(apiOf(node), [id]);
  const app = holding(access_token, node);

  for (const route of ["tools/refresh", "tools/any/execute"]) {
    expect((await ask(node, "POST", `/mcps/${id}/${route}`)).text).toContain("planted-stderr");
    expect((await ask(app, "POST", `/apps/mcps/${id}/${route}`)).text).toContain(
      "no usable answer",
    );
  }
});
