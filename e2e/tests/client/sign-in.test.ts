// Signing in from the command line, to an authorization server that is built on the official SDK.

import { createHash } from "node:crypto";
import { type Guarded, startGuarded } from "../../servers/guarded/guarded.ts";
import {
  call,
  callForJson,
  describe,
  expect,
  exposed,
  grants,
  login,
  mcps,
  onTerminal,
  problems,
  type Row,
  run,
  type Staple,
  signIn,
  signInOf,
  stapleBinary,
  startUpstream,
  test,
  withBrowser,
  wordsOf,
} from "./rig/index.ts";

const lastTrip = ({ issuer }: Guarded) =>
  Object.fromEntries(
    new URL(issuer.at("/authorize").at(-1)?.originalUrl ?? "", issuer.origin).searchParams,
  );

/** Starts a sign-in, and leaves the browser's part to the test. */
async function startLogin(staple: Staple, { url }: Guarded) {
  const program = staple.start(["mcps", "login", url], { env: { BROWSER: "true" } });
  const [, address] = await program.printed(/Sign in at (\S+)\n/, "stderr");
  return { program, address: new URL(address) };
}

test("a sign-in discovers, registers, proves its code and names the resource", async ({
  staple,
}) => {
  const server = await startGuarded();
  server.metadata.token_endpoint_auth_methods_supported = ["client_secret_post"];

  const signedIn = await login(staple, server, "--json");
  const called = await call(staple, server.url, "read_note");

  expect(JSON.parse(signedIn.stdout)).toMatchObject({
    auth: "oauth",
    sign_in: { state: "signed_in", issuer: server.metadata.issuer, scope: "notes:read" },
  });
  expect(called).toMatchObject({ code: 0, stdout: "Buy staples\n" });
  const [client] = server.authority.clients.values();
  const [{ body: trade = {} }] = server.issuer.at("/token");
  expect(trade).toMatchObject({ resource: server.url, client_secret: expect.any(String) });
  expect(lastTrip(server)).toMatchObject({
    client_id: client.client_id,
    redirect_uri: expect.stringMatching(/^http:\/\/127\.0\.0\.1:\d+\/callback$/),
    resource: server.url,
    code_challenge: createHash("sha256").update(trade.code_verifier).digest("base64url"),
  });
  expect(server.issuer.received.filter(({ headers }) => headers.authorization)).toEqual([]);
  const har = await staple.run(["export", "--format", "har"]);
  expect(har.stdout).toContain(`"${server.issuer.origin}/token"`);
  const printed = [signedIn, called, har].flatMap(({ stdout, stderr }) => [stdout, stderr]);
  expect(await exposed(staple, server, ...printed)).toEqual([]);
});

test("each step is a row, and none is a problem", async ({ staple }) => {
  const server = await startGuarded();
  await signIn(staple, server);

  const rows = await staple.rows();

  const details = await Promise.all(rows.map(({ id }) => staple.show(id)));
  const { notebook, issuer } = server;
  expect(details.map(({ sent }) => JSON.stringify(sent))).toEqual(
    [
      "/mcp",
      `${notebook.origin}/.well-known/oauth-protected-resource/mcp`,
      `${issuer.origin}/.well-known/oauth-authorization-server`,
      `${issuer.origin}/register`,
      `${issuer.origin}/authorize?`,
      `${issuer.origin}/token`,
    ].map((address) => expect.stringContaining(address)),
  );
  expect(details.at(-1)?.came_back?.body).toContain('"access_token":"[redacted]"');
  expect(await exposed(staple, server, JSON.stringify(details))).toEqual([]);
  expect(problems(rows)).toEqual([]);
});

test("a script is told to sign in, and a terminal is taken through it", async ({ staple }) => {
  const server = await startGuarded();
  const args = ["call", "read_note", "--on", server.url];
  const env = { ...staple.env, ...withBrowser };

  const inScript = await staple.run(args, { env });
  expect(inScript).toMatchObject({ code: 1, stderr: expect.stringContaining("staple mcps login") });
  expect(server.issuer.received).toEqual([]);

  const byHand = await run(onTerminal([stapleBinary, ...args]), { env });
  expect(byHand).toMatchObject({ code: 0, stdout: expect.stringContaining("Buy staples") });
});

test("a client that is registered by hand is used as it is", async ({ staple }) => {
  const server = await startGuarded();
  server.metadata.registration_endpoint = undefined;
  const unregistered = await login(staple, server);
  expect(unregistered.code).toBe(1);
  expect(unregistered.stderr).toMatch(/no dynamic registration.*127\.0\.0\.1:\d+\/callback/);

  const spare = await startUpstream();
  spare.close();
  const redirect_uri = `${spare.origin}/callback`;
  const client = { client_id: "by-hand", client_secret: "a secret & its=sign" };
  server.authority.register({ ...client, redirect_uris: [redirect_uri] });
  const flags = ["--client-id", "by-hand", "--callback-port", `${spare.port}`];
  const mistyped = await login(staple, server, ...flags, "--client-secret", "mistyped-secret");
  expect(mistyped.stderr).toMatch(/token endpoint answered HTTP 400 with invalid_client/);
  expect(
    problems(await staple.rows())
      .map(wordsOf)
      .at(-1),
  ).toMatch(/token/);

  const scope = "notes:read notes:write";
  const mcp = await signIn(
    staple,
    server,
    "--client-secret",
    client.client_secret,
    "--scope",
    scope,
  );

  expect(mcp).toMatchObject({ oauth: { client_id: "by-hand", has_client_secret: true } });
  expect(lastTrip(server)).toMatchObject({ client_id: "by-hand", redirect_uri, scope });
  expect(server.issuer.at("/register")).toEqual([]);
  expect((await call(staple, server.url, "write_note")).stdout).toBe("Written\n");
  server.authority.secrets.push(new URLSearchParams(client).toString().split("secret=")[1]);
  expect(await exposed(staple, server, JSON.stringify(mcp))).toEqual([]);
});

test("a step-up adds the scope that a tool wants, and the tool runs once", async ({ staple }) => {
  const server = await startGuarded();
  await signIn(staple, server);

  const refused = await callForJson(staple, server.url, "write_note");
  expect(refused).toMatchObject({ code: 1, metadata: { code: "sign_in_needed" } });
  expect(refused.error).toContain("notes:write");

  const args = ["call", "write_note", "--sign-in", "--on", server.url];
  expect(await staple.run(args, { env: withBrowser })).toMatchObject({ code: 0 });
  expect((await signInOf(staple)).scope).toBe("notes:read notes:write");
  expect(server.ran).toEqual(["write_note"]);
});

test("signing out gives both tokens back", async ({ staple }) => {
  const server = await startGuarded();
  const { slug } = await signIn(staple, server);

  const [mcp] = await mcps(staple, "logout", slug);

  expect(mcp).toMatchObject({ sign_in: { state: "signed_out", issuer: null } });
  expect([...server.authority.accessTokens, ...server.authority.refreshTokens]).toEqual([]);
  expect((await callForJson(staple, slug, "read_note")).metadata.code).toBe("sign_in_needed");
  expect(server.notebook.received.filter(({ headers }) => headers.authorization)).toEqual([]);
  expect(await exposed(staple, server)).toEqual([]);
});

test("a redirect with the wrong state is turned away, and the real one still counts", async ({
  staple,
}) => {
  const server = await startGuarded();
  const { program, address } = await startLogin(staple, server);
  const trip = await fetch(address, { redirect: "manual" });
  const real = new URL(trip.headers.get("location") ?? "");

  for (const query of ["code=another&state=another", "code=another", "error=access_denied"]) {
    expect((await fetch(new URL(`?${query}`, real))).status).toBe(400);
  }
  expect(grants(server)).toEqual([]);

  expect(await (await fetch(real)).text()).toContain("signed in");
  expect((await program.exited).code).toBe(0);
});

test("Ctrl-C gives a sign-in up, and leaves no row waiting", async ({ staple }) => {
  const { program } = await startLogin(staple, await startGuarded());

  expect((await program.stop("SIGINT")).code).toBe(1);

  expect((await staple.rows()).map(({ outcome }) => outcome)).not.toContain("pending");
  expect((await signInOf(staple)).state).toBe("signed_out");
});

describe("a sign-in that fails says where it stopped, and so does its last row", () => {
  interface Trouble {
    cause(server: Guarded): unknown;
    words: string;
    code?: number;
    reachesUser?: boolean;
  }
  const troubles: Record<string, Trouble> = {
    "the user says no": {
      cause: ({ authority }) => Object.assign(authority, { user: "denies" }),
      words: "access_denied: The user said no",
      reachesUser: true,
    },
    "the authorization endpoint is a script": {
      cause: ({ metadata }) =>
        Object.assign(metadata, { authorization_endpoint: "javascript:alert(1)" }),
      words: 'authorization_endpoint "javascript:alert(1)"',
    },
    "there is no PKCE": {
      cause: ({ metadata }) =>
        Object.assign(metadata, { code_challenge_methods_supported: ["plain"] }),
      words: "S256",
    },
    "the authorization server is down": {
      cause: ({ issuer }) => issuer.close(),
      words: "refused",
      code: 3,
    },
  };

  test.for(Object.entries(troubles))("%s", async ([, trouble], { staple }) => {
    const server = await startGuarded();
    trouble.cause(server);

    const { code, stderr } = await login(staple, server);

    expect(code).toBe(trouble.code ?? 1);
    expect(stderr).toContain(trouble.words);
    expect(stderr.includes("Sign in at")).toBe(trouble.reachesUser ?? false);
    expect(grants(server)).toEqual([]);
    const last: (Row & { error?: string }) | undefined = (await staple.rows()).at(-1);
    expect(last?.outcome).toBe("failed");
    expect(last && wordsOf(last) + last.error).toContain(trouble.words);
  });
});

test("a header is another way in, for one call or for all", async ({ staple, shop }) => {
  const { url } = await shop.listen("http", ["the-right-token"]);
  const header = (token: string) => ["--header", `Authorization: Bearer ${token}`];

  const wrong = await call(staple, url, "restock", ...header("the-wrong-token"));
  expect(wrong).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("refused the credentials"),
  });
  expect((await call(staple, url, "restock", ...header("the-right-token"))).code).toBe(0);
  expect((await call(staple, url, "restock")).code).toBe(1);

  await mcps(staple, "add", url, ...header("the-right-token"));
  expect((await call(staple, url, "restock")).code).toBe(0);
});
