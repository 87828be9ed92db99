// Each tunnel is a host of its own: what each host serves, to whom, and what the upstream is told.

import {
  echo,
  echoStatus,
  expect,
  initialize,
  labelOf,
  noteCodes,
  openTunnel,
  Puppet,
  post,
  Relay,
  relayBehindNginx,
  send,
  startUpstream,
  statusOf,
  test,
  toolCall,
} from "./rig/index.ts";

const OPEN_TO_ALL = /anyone who has this URL/i;
const forged = {
  "x-forwarded-for": "198.51.100.1, 203.0.113.7",
  "x-forwarded-host": "forged.example",
  "x-forwarded-proto": "https",
  forwarded: "for=203.0.113.7",
};

test("each tunnel has its own label under the relay's host", async ({ relay, developer }) => {
  const [first, second] = [await openTunnel(developer), await openTunnel(developer)];

  await echo(second.url);

  expect(first.url).toMatch(/^http:\/\/\w{26}\.localhost:\d+\/\w{26}\/mcp$/);
  expect(labelOf(second.url)).not.toBe(labelOf(first.url));
  expect(first.node.inspector_url).toBe(`${relay.url}/s/${first.node.session}`);
  expect([first.upstream.paths(), second.upstream.paths()]).toEqual([[], ["/mcp"]]);
});

test("a foreign Host is refused, and an unknown label is not found", async () => {
  const relay = await relayBehindNginx();
  const { upstream, url } = await openTunnel(relay.owner.developer());
  const { hostname, port } = new URL(url);
  const authorization = `Bearer ${relay.owner.token}`;
  const foreign = ["other.example", `${hostname}.other.example`, `${labelOf(url)}.localhost`];

  for (const name of [...foreign, "localhost", "127.0.0.1"]) {
    const headers = { host: `${name}:${port}`, authorization };
    expect(await echoStatus(url, headers), name).toBe(403);
    expect((await send(url, { path: "/api/v1/sessions", headers })).status, name).toBe(403);
  }
  expect(await echoStatus(url.replace(labelOf(url), "a".repeat(26)))).toBe(404);

  expect(upstream.received).toEqual([]);
  expect(await echoStatus(url, { host: `${hostname.toUpperCase()}:${port}` })).toBe(200);
});

test("a tunnel's host and the pages' have nothing of each other's", async ({
  relay,
  developer,
}) => {
  const { upstream, node, url } = await openTunnel(developer);
  const headers = { authorization: `Bearer ${relay.owner.token}` };
  const sessions = { path: "/api/v1/sessions", headers };

  for (const path of ["/", `/s/${node.session}`, sessions.path, "/metrics", "/healthz"]) {
    expect((await send(url, { path, headers })).status, path).toBe(404);
  }
  expect(await echoStatus(`${relay.url}/mcp`)).toBe(404);
  const fromTunnel = { ...sessions, headers: { ...headers, origin: new URL(url).origin } };
  expect((await send(relay.url, fromTunnel)).status).toBe(403);

  expect((await send(relay.url, sessions)).status).toBe(200);
  expect(upstream.received).toEqual([]);
});

test("the path policy holds through a tunnel", async ({ developer }) => {
  const { upstream, url } = await openTunnel(developer, undefined, ["--allow-path", "/docs"]);
  const open = ["/docs/a?page=2", "/.well-known/oauth-protected-resource/mcp"];

  for (const path of ["/admin", "/docs/../admin", "/docs/%2e%2e/admin", "/mcp/admin"]) {
    expect(await statusOf(url, path), path).toBe(404);
  }
  for (const path of open) await send(url, { path });

  expect(upstream.paths()).toEqual(open);
  expect(noteCodes(await developer.row({ text: "GET /admin" }))).toEqual(["path_refused"]);
});

test("in front of a command, a foreign Origin is refused", async ({ developer }) => {
  const { mcp_url } = await developer.up(new Puppet().command);

  const reply = await post(mcp_url, initialize("page"), { origin: "https://other.example" });

  expect(reply.status).toBe(403);
  expect((await post(mcp_url, initialize("agent"))).status).toBe(200);
});

test("a tunnel that has lost its agent token gets a warning", async ({ developer, shop }) => {
  const { url } = await shop.listen();
  await (await developer.up(url, ["--agent-token", "for-agents"])).stop();
  const { program } = await developer.upProbing(url);

  await program.printed(OPEN_TO_ALL, "stderr");

  expect(program.stderr).toContain("--agent-token");
});

test("with --agent-token there is no warning, and the URL alone opens nothing", async ({
  developer,
}) => {
  const flags = ["--agent-token", "open-sesame"];
  const { upstream, node, url } = await openTunnel(developer, undefined, flags);

  expect(await echoStatus(url)).toBe(401);
  expect(await echoStatus(url, { authorization: `Bearer ${developer.token}` })).toBe(401);
  expect(await echoStatus(url, { authorization: "Bearer open-sesame" })).toBe(200);

  expect(upstream.received.map(({ request }) => request.headers.authorization)).toEqual([
    undefined,
  ]);
  expect((await node.stop()).stderr).not.toMatch(OPEN_TO_ALL);
});

test.for([
  { flags: [], address: "127.0.0.1" },
  { flags: ["--trust-proxy"], address: "203.0.113.7" },
])("with the flags $flags, the agent's address is $address", async ({ flags, address }) => {
  const relay = await Relay.start({ flags });
  const { upstream, url } = await openTunnel(relay.owner.developer());

  await echo(url, forged);

  const { headers } = (await upstream.next()).request;
  expect(headers).toMatchObject({
    host: upstream.host,
    "x-forwarded-for": address,
    "x-forwarded-host": new URL(url).host,
    "x-forwarded-proto": "http",
  });
  if (flags.length === 0) expect(headers).not.toHaveProperty("forwarded");
});

test("with --keep-host the upstream sees the tunnel's Host", async ({ developer }) => {
  const { upstream, url } = await openTunnel(developer, undefined, ["--keep-host"]);

  await echo(url);

  expect((await upstream.next()).request.headers.host).toBe(new URL(url).host);
});

test("a request that names another server still goes to the target alone", async ({
  developer,
}) => {
  const bystander = await startUpstream();
  const { url } = await openTunnel(developer);

  await send(url, { path: bystander.url, body: toolCall(1, "echo") });
  await send(url, { path: `//${bystander.host}/mcp`, body: toolCall(1, "echo") });
  await echo(url, { "x-forwarded-host": bystander.host });

  expect(bystander.received).toEqual([]);
});
