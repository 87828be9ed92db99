// What codes and tokens are good for, and what ends them.

import { readFileSync, statSync } from "node:fs";
import {
  App,
  apiOf,
  ask,
  bearing,
  begin,
  byHand,
  entriesUnder,
  expect,
  exportOf,
  grantsOf,
  holding,
  mcps,
  openEndpoint,
  protect,
  serve,
  sse,
  startUpstream,
  statusWith,
  test,
} from "./rig/index.ts";

const INVALID_GRANT = { status: 400, error: "invalid_grant" };

test("a reused code is refused, and takes what it had bought with it", async ({ staple }) => {
  const { node, url } = await protect(staple);
  const app = await App.register(node);
  const code = await app.code(url);
  const tokens = await app.trade(code);
  expect(tokens).toMatchObject({ status: 200, token_type: "Bearer", expires_in: 600 });
  expect(await statusWith(tokens.access_token, url)).toBe(200);

  expect(await app.trade(code)).toMatchObject(INVALID_GRANT);

  expect(await statusWith(tokens.access_token, url)).toBe(401);
  expect(await app.refresh(tokens.refresh_token)).toMatchObject(INVALID_GRANT);
  expect(await grantsOf(node)).toEqual([]);
});

test("of several who trade one code at once, no two get tokens", async ({ staple }) => {
  const { node, url } = await protect(staple);
  const app = await App.register(node);
  const code = await app.code(url);

  const answers = await Promise.all(Array.from({ length: 8 }, () => app.trade(code)));

  expect(answers.map(({ status }) => status).sort()).toEqual([200, ...Array(7).fill(400)]);
});

test("a wrong verifier is refused, and there is no second guess", async ({ staple }) => {
  const { node, url } = await protect(staple);
  const app = await App.register(node);
  const code = await app.code(url);

  expect(await app.trade(code, { code_verifier: "x".repeat(43) })).toMatchObject(INVALID_GRANT);

  expect(await app.trade(code)).toMatchObject(INVALID_GRANT);
  expect((await app.trade(await app.code(url), { code_verifier: undefined })).status).toBe(400);
});

test("a code or a refresh token is good only for the app that it was given to", async ({
  staple,
}) => {
  const { node, url } = await protect(staple);
  const [app, other] = [await App.register(node), await App.register(node)];
  const asOther = { client_id: other.clientId };
  const elsewhere = { redirect_uri: "https://desk.example/other" };

  expect(await app.trade(await app.code(url), asOther)).toMatchObject(INVALID_GRANT);
  expect(await app.trade(await app.code(url), elsewhere)).toMatchObject(INVALID_GRANT);
  expect(await other.refresh((await app.tokens(url)).refresh_token)).toMatchObject(INVALID_GRANT);
});

test("an app that registered for a secret has to show it", async ({ staple }) => {
  const { node, url } = await protect(staple);
  const app = await App.register(node, { token_endpoint_auth_method: "client_secret_basic" });
  const basic = { authorization: `Basic ${btoa(`${app.clientId}:${app.secret}`)}` };

  for (const client_secret of [undefined, "a guess"]) {
    expect((await app.trade(await app.code(url), { client_secret })).error).toBe("invalid_client");
  }
  expect((await app.trade(await app.code(url), { client_id: undefined }, basic)).status).toBe(200);
  expect((await app.trade(await app.code(url), { client_secret: app.secret })).status).toBe(200);
});

test("a token opens its own resource and no other", async ({ staple }) => {
  const { node, url } = await protect(staple);
  const neighbour = await startUpstream();
  const [{ id }] = await mcps(staple, "add", neighbour.url);
  const otherUrl = await openEndpoint(node, id);
  const app = await App.register(node);
  const { access_token, refresh_token } = await app.tokens(url);
  const forApi = await app.tokens(apiOf(node), [node.mcp_id]);
  const invalidTarget = { status: 400, error: "invalid_target" };

  expect(await statusWith(access_token, url)).toBe(200);
  expect(await statusWith(access_token, otherUrl)).toBe(401);
  expect((await ask(holding(access_token, node), "GET", "/apps/mcps")).status).toBe(401);
  for (const token of [forApi.access_token, refresh_token, await app.code(url), staple.token]) {
    expect(await statusWith(token, url)).toBe(401);
  }
  expect(await app.trade(await app.code(url), { resource: otherUrl })).toMatchObject(invalidTarget);
  expect(await app.refresh(refresh_token, { resource: otherUrl })).toMatchObject(invalidTarget);
  expect(neighbour.received).toEqual([]);
});

test("refresh tokens rotate, and a reused one ends the grant", async ({ staple }) => {
  const { node, url } = await protect(staple);
  const app = await App.register(node);
  const first = await app.tokens(url);
  const second = await app.refresh(first.refresh_token, { resource: url });
  const third = await app.refresh(second.refresh_token);
  expect(new Set([first, second, third].map((tokens) => tokens.refresh_token)).size).toBe(3);
  expect(await statusWith(third.access_token, url)).toBe(200);

  expect(await app.refresh(first.refresh_token)).toMatchObject(INVALID_GRANT);

  expect(await statusWith(third.access_token, url)).toBe(401);
  expect(await app.refresh(third.refresh_token)).toMatchObject(INVALID_GRANT);
  expect(await grantsOf(node)).toEqual([]);
});

test("an access token expires, while its grant outlasts a restart", async ({ staple }) => {
  const { upstream, node, url } = await protect(staple, undefined, {
    STAPLE_APP_TOKEN_SECONDS: "1",
  });
  const app = await App.register(node);
  const first = await app.tokens(url);

  await expect.poll(() => statusWith(first.access_token, url)).toBe(401);

  await node.stop();
  const restarted = new App(await staple.up(upstream.url), app.clientId);
  const second = await restarted.refresh(first.refresh_token);
  await expect.poll(() => statusWith(second.access_token, url)).toBe(200);
});

test("a revoked grant is refused at once, and its open stream is cut", async ({ staple }) => {
  const { upstream, node, url } = await protect(staple, byHand);
  const app = await App.register(node);
  const tokens = await app.tokens(url);
  const [grant] = await grantsOf(node);
  const stream = begin(url, { headers: bearing(tokens.access_token) });
  const served = await upstream.next();
  const spared = begin(url, { headers: bearing((await app.tokens(url)).access_token) });
  const sparedEnd = (await upstream.next()).stream();
  served.stream().write(sse('{"jsonrpc":"2.0","method":"before"}'));
  await stream.receives("before");

  // From another process, which has only the store to tell this one by.
  expect((await ask(await serve(staple), "DELETE", `/grants/${grant.id}`)).status).toBe(204);

  expect(await statusWith(tokens.access_token, url)).toBe(401);
  expect(await app.refresh(tokens.refresh_token)).toMatchObject(INVALID_GRANT);
  await stream.ended;
  await expect.poll(() => served.abandoned).toBe(true);
  sparedEnd.write(sse('{"jsonrpc":"2.0","method":"after"}'));
  await spared.receives("after");
});

test("an app can give its access up", async ({ staple }) => {
  const { node, url } = await protect(staple);
  const app = await App.register(node);
  const { access_token, refresh_token } = await app.tokens(url);

  expect(await app.revoke("no such token")).toBe(200);
  expect(await statusWith(access_token, url)).toBe(200);
  expect(await app.revoke(refresh_token)).toBe(200);

  expect(await statusWith(access_token, url)).toBe(401);
  expect(await grantsOf(node)).toEqual([]);
});

test("no code, token or client secret is stored or printed", async ({ staple }) => {
  const { node, url } = await protect(staple);
  const app = await App.register(node, { token_endpoint_auth_method: "client_secret_post" });
  const code = await app.code(url);
  const { access_token, refresh_token } = await app.trade(code, { client_secret: app.secret });
  expect(await statusWith(access_token, url)).toBe(200);

  const { stdout, stderr } = await node.stop();

  const files = entriesUnder(staple.home).filter((entry) => statSync(entry).isFile());
  const stored = files.map((file) => readFileSync(file, "latin1"));
  const all = [stdout, stderr, await exportOf(staple), ...stored].join("\n");
  const secrets = [code, access_token, refresh_token, app.secret ?? ""];
  expect(secrets.filter((secret) => all.includes(secret))).toEqual([]);
});
