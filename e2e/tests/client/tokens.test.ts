// What becomes of a token after the sign-in: how it is renewed, and who may use it.

import { startGuarded } from "../../servers/guarded/guarded.ts";
import {
  call,
  callForJson,
  change,
  expect,
  exposed,
  grants,
  initialize,
  login,
  mcps,
  Playground,
  post,
  rpcError,
  type Staple,
  said,
  serve,
  signIn,
  signInOf,
  startUpstream,
  test,
  withBrowser,
} from "./rig/index.ts";

/** Within the margin at which Staple renews, so no test has to wait for an expiry. */
const NEARLY_OVER = 5;

async function signedIn(staple: Staple, lifetimeSeconds = 3_600) {
  const server = await startGuarded();
  server.authority.lifetimeSeconds = lifetimeSeconds;
  const mcp = await signIn(staple, server);
  server.authority.lifetimeSeconds = 3_600;
  server.notebook.received.length = 0;
  return { server, mcp };
}

test("a token that is about to expire is renewed before it is used", async ({ staple }) => {
  const { server } = await signedIn(staple, NEARLY_OVER);

  expect((await call(staple, server.url, "read_note")).code).toBe(0);

  expect(grants(server)).toEqual(["authorization_code", "refresh_token"]);
  const [, renewed] = server.authority.accessTokens.keys();
  const presented = server.notebook.received.map(({ headers }) => headers.authorization);
  expect(new Set(presented)).toEqual(new Set([`Bearer ${renewed}`]));
});

test.for(["2025-11-25", "2026-07-28"])(
  "%s: a refused token is renewed once for all the calls in flight, each time with the newest refresh token",
  async (revision, { staple }) => {
    const { server } = await signedIn(staple);
    const playground = await Playground.of(staple, server.url, { revision });
    await playground.execute("read_note");
    const answers = [];

    for (const _round of [1, 2]) {
      server.authority.accessTokens.clear();
      answers.push(...(await Promise.all([1, 2, 3].map(() => playground.execute("read_note")))));
    }

    expect(answers.map(said)).toEqual(Array(6).fill("Buy staples"));
    expect(server.ran).toHaveLength(7);
    expect(grants(server)).toEqual(["authorization_code", "refresh_token", "refresh_token"]);
    const shown = JSON.stringify([answers, await playground.must("GET", "")]);
    await playground.stop();
    expect(await exposed(staple, server, shown)).toEqual([]);
  },
);

test("commands that run at once do not use up each other's refresh token", async ({ staple }) => {
  const { server } = await signedIn(staple, NEARLY_OVER);

  const exits = await Promise.all([1, 2, 3].map(() => call(staple, server.url, "read_note")));

  expect(exits.map(({ stdout, stderr }) => stdout + stderr)).toEqual(
    Array(3).fill("Buy staples\n"),
  );
  expect(grants(server)).toEqual(["authorization_code", "refresh_token"]);
});

test("a refresh token that is refused ends the sign-in", async ({ staple }) => {
  const { server } = await signedIn(staple);
  server.authority.accessTokens.clear();
  server.authority.refreshTokens.clear();

  const { metadata } = await callForJson(staple, server.url, "read_note");

  expect(metadata.code).toBe("sign_in_needed");
  expect(grants(server)).toEqual(["authorization_code", "refresh_token"]);
  expect((await signInOf(staple)).state).toBe("signed_out");
});

test("an authorization server that is down does not", async ({ staple }) => {
  const { server } = await signedIn(staple);
  server.authority.accessTokens.clear();
  server.issuer.close();

  const { code, stderr } = await call(staple, server.url, "read_note");

  expect(code).toBe(3);
  expect(stderr).toContain(new URL(server.issuer.origin).host);
  expect((await signInOf(staple)).state).toBe("signed_in");
});

test("nor does one that asks to slow down", async ({ staple }) => {
  const { server } = await signedIn(staple);
  server.authority.accessTokens.clear();
  server.issuer.meddle((_request, response) => {
    response.writeHead(429, { "content-type": "application/json" });
    response.end(JSON.stringify({ error: "too_many_requests" }));
  });

  expect((await call(staple, server.url, "read_note")).code).not.toBe(0);

  server.issuer.meddle((_request, _response, next) => next());
  expect((await call(staple, server.url, "read_note")).stdout).toBe("Buy staples\n");
});

test("a second sign-in that is cancelled or denied leaves the first, and says so", async ({
  staple,
}) => {
  const { server, mcp } = await signedIn(staple);
  const playground = new Playground(staple, await serve(staple), mcp.id);

  await playground.must("POST", "/sign-in", {});
  expect(await playground.must("POST", "/sign-in/cancel")).toMatchObject({
    sign_in: { state: "signed_in", error: null },
  });
  server.authority.user = "denies";
  await fetch((await playground.must("POST", "/sign-in", {})).authorization_url);

  await expect
    .poll(async () => (await playground.must("GET", "")).sign_in)
    .toMatchObject({ state: "signed_in", error: expect.stringContaining("said no") });
  expect(server.issuer.at("/revoke")).toEqual([]);
  expect(said(await playground.execute("read_note"))).toBe("Buy staples");
});

test("an authorization server that has forgotten its clients is registered with again", async ({
  staple,
}) => {
  const { server } = await signedIn(staple);
  server.authority.forgetEverything();

  const args = ["call", "read_note", "--sign-in", "--on", server.url];
  const program = staple.start(args, { env: withBrowser });

  const [, client] = await program.printed(/client_id=([\w-]+)/, "stderr");
  expect([...server.authority.clients.keys()]).toEqual([client]);
  expect(await program.exited).toMatchObject({ code: 0, stdout: "Buy staples\n" });
});

test("a replay and a probe use the sign-in, and renew it when it is due", async ({ staple }) => {
  const { server, mcp } = await signedIn(staple, NEARLY_OVER);
  server.authority.lifetimeSeconds = NEARLY_OVER;
  const { metadata } = await callForJson(staple, mcp.slug, "read_note");

  server.authority.accessTokens.clear();
  expect((await staple.replay(metadata.attempt)).row.outcome).toBe("ok");

  server.authority.accessTokens.clear();
  const probed = await staple.run(["probe", mcp.slug, "--json"]);
  expect(JSON.parse(probed.stdout).server.tools).toBe(2);
  expect(await exposed(staple, server, probed.stdout, probed.stderr)).toEqual([]);
});

test("an agent's request never gets the token", async ({ staple }) => {
  const { server, mcp } = await signedIn(staple);
  const node = await staple.up(mcp.slug);
  expect(said(await new Playground(staple, node, mcp.id).execute("read_note"))).toBe("Buy staples");

  const { status } = await post(node.mcp_url, initialize("my-client"));

  expect(status).toBe(401);
  expect(server.notebook.at("/mcp").at(-1)?.headers.authorization).toBeUndefined();
});

test("a token does not follow its server's entry to another address", async ({ staple }) => {
  const { mcp } = await signedIn(staple);
  const elsewhere = await startUpstream((exchange) => exchange.answer("", 401));
  const node = await serve(staple);

  await change(node, mcp.server.id, { url: elsewhere.url }, "servers");
  await new Playground(staple, node, mcp.id).execute("read_note");

  const presented = elsewhere.received.map(({ request }) => request.headers.authorization);
  expect(new Set(presented)).toEqual(new Set([undefined]));
});

test("a secret that a server repeats in an error is not passed on", async ({ staple }) => {
  const { server } = await signedIn(staple);
  server.notebook.meddle(({ headers, body: { id = "", method } = {} }, response, next) => {
    if (method !== "tools/call") return next();
    const refusal = rpcError(id, -32603, `No notes for ${headers.authorization}`);
    response.setHeader("content-type", "application/json").end(refusal);
  });
  server.issuer.meddle(({ url }, response, next) => {
    if (url !== "/token") return next();
    const error_description = `Not ${server.authority.secrets.at(-1)}`;
    response.writeHead(400, { "content-type": "application/json" });
    response.end(JSON.stringify({ error: "invalid_grant", error_description }));
  });

  const called = await call(staple, server.url, "read_note", "--json");
  const again = await login(staple, server);

  expect(called.stdout).toContain("No notes for");
  expect(again.stderr).toContain("invalid_grant");
  expect.soft(await exposed(staple, server), "what is stored").toEqual([]);
  expect.soft(await exposed(staple, server, called.stdout), "staple call").toEqual([]);
  expect(await exposed(staple, server, again.stderr), "staple mcps login").toEqual([]);
});

test("a sign-out in a terminal holds from a running Staple's next call", async ({ staple }) => {
  const { server, mcp } = await signedIn(staple);
  server.issuer.meddle(({ url }, response, next) => (url === "/revoke" ? response.end() : next()));
  const playground = new Playground(staple, await serve(staple), mcp.id);
  expect(said(await playground.execute("read_note"))).toBe("Buy staples");

  await mcps(staple, "logout", mcp.slug);

  expect((await playground.execute("read_note")).metadata.code).toBe("sign_in_needed");
  expect(server.ran).toHaveLength(1);
});

test("a renewal does not undo a sign-out", async ({ staple }) => {
  const { server, mcp } = await signedIn(staple, NEARLY_OVER);
  const held = Promise.withResolvers<() => void>();
  server.issuer.meddle(({ url }, response, next) => {
    if (url === "/revoke") return response.end();
    return url === "/token" ? held.resolve(next) : next();
  });
  const calling = call(staple, server.url, "read_note");
  const release = await held.promise;

  await mcps(staple, "logout", mcp.slug);
  release();
  await calling;

  expect((await signInOf(staple)).state).toBe("signed_out");
});

test("a header that is no credential leaves renewal on", async ({ staple }) => {
  const { server } = await signedIn(staple);
  server.authority.accessTokens.clear();

  const called = await call(staple, server.url, "read_note", "--header", "X-Trace: 1");

  expect(called).toMatchObject({ code: 0, stdout: "Buy staples\n" });
});
