// What passes through a protected endpoint, in each direction, and what becomes of it.

import { startGuarded } from "../../servers/guarded/guarded.ts";
import {
  APP_NAME,
  App,
  ask,
  bearing,
  change,
  connect,
  expect,
  exportOf,
  grants,
  grantsOf,
  mcps,
  openEndpoint,
  post,
  protect,
  send,
  serve,
  signIn,
  smallOrder,
  startUpstream,
  statusWith,
  test,
  toolCall,
  toolResult,
} from "./rig/index.ts";

test("the upstream gets its own credentials, and neither side sees the other's", async ({
  staple,
}) => {
  const { upstream, node, url } = await protect(staple, (exchange) =>
    exchange.answer(toolResult(1), 200, { "set-cookie": "session=planted-cookie" }),
  );
  const { access_token } = await (await App.register(node)).tokens(url);
  const call = (headers = {}) =>
    post(url, toolCall(1, "echo"), { ...bearing(access_token), ...headers });

  const bare = await call();
  const headers = [
    { name: "Authorization", value: "Bearer planted-token" },
    { name: "X-Api-Key", value: "planted-key" },
  ];
  await change(node, node.mcp_id, { auth: "headers", headers });
  const keyed = await call({ "x-api-key": "the app's choice" });

  const [first, second] = upstream.received.map(({ request }) => request.headers);
  expect(first.authorization).toBeUndefined();
  expect(second).toMatchObject({
    authorization: "Bearer planted-token",
    "x-api-key": "planted-key",
  });
  expect(JSON.stringify([first, second, upstream.paths()])).not.toContain(access_token);
  expect([bare.text, keyed.text]).toEqual([toolResult(1), toolResult(1)]);
  await node.stop();
  expect(JSON.stringify(keyed.headers) + (await exportOf(staple))).not.toContain("planted-");
});

test("an upstream's refusal is not passed off as the endpoint's own", async ({ staple }) => {
  const challenge = { "www-authenticate": 'Bearer realm="upstream"' };
  const { node, url } = await protect(staple, (exchange) => exchange.answer("", 401, challenge));
  const { access_token } = await (await App.register(node)).tokens(url);

  const reply = await post(url, toolCall(7, "echo"), bearing(access_token));

  expect(reply.status).toBe(502);
  expect(reply.headers["www-authenticate"]).toBeUndefined();
  expect(await staple.row({ tool: "echo" })).toMatchObject({ outcome: "failed", origin: "app" });
});

test("Staple's own sign-in to the upstream is used, and renewed when it is refused", async ({
  staple,
}) => {
  const server = await startGuarded();
  const [{ id }, node] = [await signIn(staple, server), await serve(staple)];
  const url = await openEndpoint(node, id);
  const { access_token } = await (await App.register(node)).tokens(url);
  const client = await connect(url, { era: "modern", headers: bearing(access_token) });

  server.authority.accessTokens.clear();
  const { content } = await client.callTool({ name: "read_note" });

  expect(content).toEqual([{ type: "text", text: "Buy staples" }]);
  expect(server.ran).toEqual(["read_note"]);
  expect(grants(server)).toEqual(["authorization_code", "refresh_token"]);
});

test("a command is held to its filter and its switch, and its rows name the app", async ({
  staple,
  shop,
}) => {
  const node = await staple.up(shop.command);
  await change(node, node.mcp_id, { tools_filter: ["place_order"] });
  const url = await openEndpoint(node, node.mcp_id);
  const { access_token } = await (await App.register(node)).tokens(url);
  const client = await connect(url, { name: "Somebody Else", headers: bearing(access_token) });
  const order = () => client.callTool({ name: "place_order", arguments: smallOrder });

  expect((await client.listTools()).tools.map(({ name }) => name)).toEqual(["place_order"]);
  expect((await order()).isError).toBeFalsy();
  await expect(client.callTool({ name: "restock" })).rejects.toMatchObject({ code: -32602 });
  await change(node, node.mcp_id, { enabled: false });
  await expect(order()).rejects.toThrow();

  expect(shop.received("tools/call")).toHaveLength(1);
  await staple.row({ tool: "restock", outcome: "failed" });
  const requests = (await staple.rows()).filter(({ method }) => method !== null);
  const authors = new Set(requests.map(({ origin, client }) => `${origin}: ${client}`));
  expect(authors).toEqual(new Set([`app: ${APP_NAME}`]));
  await expect.poll(async () => (await grantsOf(node))[0].used_at).not.toBeNull();
});

test("a token reaches nothing of the upstream but its MCP path", async ({ staple }) => {
  const { upstream, node, url } = await protect(staple);
  const headers = bearing((await (await App.register(node)).tokens(url)).access_token);

  for (const path of ["/admin", "/mcp/../admin", "/token", "/api/v1/sessions"]) {
    expect([400, 403, 404], path).toContain((await send(url, { path, headers })).status);
  }

  expect(upstream.paths()).toEqual([]);
});

test("an endpoint that a command opens is served by a running Staple, until it is closed", async ({
  staple,
}) => {
  const [upstream, node] = await Promise.all([startUpstream(), serve(staple)]);
  const [{ id, slug }] = await mcps(staple, "add", upstream.url);
  const set = async (flag: string) =>
    (await mcps<{ app_url: string }>(staple, "set", slug, flag))[0].app_url;
  const outcomeWith = (token: string) => statusWith(token, url).catch(() => "nobody listens");

  const url = await set("--apps");
  await expect.poll(() => outcomeWith("none")).toBe(401);
  expect(await openEndpoint(node, id)).toBe(url);
  const { access_token } = await (await App.register(node)).tokens(url);
  expect(await outcomeWith(access_token)).toBe(200);

  expect(await set("--no-apps")).toBeNull();
  expect(await outcomeWith(access_token)).not.toBe(200);
  expect(await grantsOf(node)).toEqual([]);
  expect((await ask(node, "GET", `/mcps/${id}`)).body.app_url).toBeNull();
});
