// OAuth sign-ins to a tunnelled server, and the addresses that a sign-in may lead a relay to.

import { auth, type OAuthClientProvider } from "@modelcontextprotocol/sdk/client/auth.js";
import type {
  OAuthClientInformationMixed,
  OAuthTokens,
} from "@modelcontextprotocol/sdk/shared/auth.js";
import { startGuarded } from "../../servers/guarded/guarded.ts";
import {
  type Account,
  byHand,
  Certificate,
  connect,
  type Execution,
  expect,
  exportOf,
  noted,
  openTunnel,
  problems,
  RELAY_HOST,
  Relay,
  relayBehindNginx,
  type SignIn,
  said,
  startUpstream,
  test,
} from "./rig/index.ts";
import { NOTE, tunnelToNotebook } from "./rig/notebook.ts";

/** Where the authorization server sends a user who approves. */
async function approve(address: URL | string): Promise<URL> {
  const response = await fetch(address, { redirect: "manual" });
  const location = response.headers.get("location");
  if (!location) throw new Error(`No redirect, but ${response.status}: ${await response.text()}`);
  return new URL(location);
}

/** What the official client keeps of a sign-in. Its redirect is read, and never followed. */
function agentsMemory(): OAuthClientProvider & { code: string } {
  const redirectUrl = "http://127.0.0.1/callback";
  let [client, tokens, verifier]: [OAuthClientInformationMixed?, OAuthTokens?, string?] = [];
  return {
    code: "",
    redirectUrl,
    clientMetadata: { redirect_uris: [redirectUrl], token_endpoint_auth_method: "none" },
    clientInformation: () => client,
    saveClientInformation: (given) => {
      client = given;
    },
    tokens: () => tokens,
    saveTokens: (given) => {
      tokens = given;
    },
    codeVerifier: () => verifier ?? "",
    saveCodeVerifier: (given) => {
      verifier = given;
    },
    async redirectToAuthorization(address) {
      this.code = (await approve(address)).searchParams.get("code") ?? "";
    },
  };
}

/** Signs an instance in as its page does, and gives the address that the browser came back to. */
async function signInTo(user: Account, mcp: string): Promise<URL> {
  const started = await user.json<{ authorization_url: string }>("POST", `/mcps/${mcp}/sign-in`);
  const callback = await approve(started.authorization_url);
  await user.json("POST", "/sign-ins/finish", { query: callback.search.slice(1) });
  const state = async () => (await user.json<{ sign_in: SignIn }>("GET", `/mcps/${mcp}`)).sign_in;
  await expect.poll(state).toMatchObject({ state: "signed_in" });
  return callback;
}

const readNote = async (user: Account, mcp: string) =>
  said(await user.json<Execution>("POST", `/mcps/${mcp}/tools/read_note/execute`, {}));

test("the official client signs in to a tunnelled server, and no secret is recorded", async () => {
  const relay = await relayBehindNginx({ certificate: new Certificate() });
  const developer = relay.owner.developer();
  const { node, authority } = await tunnelToNotebook(developer);
  const [memory, serverUrl] = [agentsMemory(), node.mcp_url];

  expect(await auth(memory, { serverUrl })).toBe("REDIRECT");
  expect(await auth(memory, { serverUrl, authorizationCode: memory.code })).toBe("AUTHORIZED");
  const authorization = `Bearer ${(await memory.tokens())?.access_token}`;
  const client = await connect(serverUrl, { headers: { authorization } });

  expect((await client.callTool({ name: "read_note" })).content).toMatchObject([{ text: NOTE }]);
  await developer.row({ tool: "read_note", outcome: "ok" });
  expect(problems(await developer.rows())).toEqual([]);
  const exported = await exportOf(developer);
  expect(exported).toContain("/token");
  expect(authority.secrets).toHaveLength(3);
  expect(authority.secrets.filter((secret) => exported.includes(secret))).toEqual([]);
});

test("the relay's Playground signs in through the tunnel, for itself alone", async () => {
  const relay = await relayBehindNginx({ certificate: new Certificate() });
  const { node } = await tunnelToNotebook(relay.owner.developer());

  const callback = await signInTo(relay.owner, node.mcp_id);

  expect(callback).toMatchObject({ hostname: `sign-in.${RELAY_HOST}`, pathname: "/callback" });
  expect(await readNote(relay.owner, node.mcp_id)).toBe(NOTE);
  expect((await fetch(node.mcp_url, { method: "POST" })).status).toBe(401);
  expect(await relay.nobody.json("GET", "/oauth/client.json")).toMatchObject({
    client_id: `${relay.url}/oauth/client.json`,
    redirect_uris: [callback.origin + callback.pathname],
  });
});

test("a user who approves somebody else's sign-in gives them nothing", async () => {
  const { url, issuer } = await startGuarded();
  const relay = await Relay.start({ flags: ["--sign-in-origin", issuer.origin] });
  const [luring, lured] = [await relay.addUser("ann"), relay.owner];
  const server = await relay.owner.json<{ id: string }>("POST", "/servers", { url });
  const { id } = await luring.json<{ id: string }>("POST", "/mcps", { server_id: server.id });
  const started = await luring.json<{ authorization_url: string }>("POST", `/mcps/${id}/sign-in`);

  const callback = await approve(started.authorization_url);
  await fetch(callback, { redirect: "manual" });
  const finishing = lured.status("POST", "/sign-ins/finish", { query: callback.search.slice(1) });

  expect(await finishing).toBe(404);
  expect(issuer.at("/token")).toEqual([]);
  expect(await luring.json("GET", `/mcps/${id}`)).toMatchObject({ sign_in: { state: "waiting" } });
});

test("an issuer at a private address is reached only once it is a --sign-in-origin", async ({
  relay,
  developer,
}) => {
  const { url, issuer } = await startGuarded();
  const server = await relay.owner.json<{ id: string }>("POST", "/servers", { name: "Notes", url });
  const { id } = await relay.owner.json<{ id: string }>("POST", "/mcps", { server_id: server.id });

  expect(await relay.owner.status("POST", `/mcps/${id}/sign-in`)).toBeGreaterThanOrEqual(400);
  await developer.rowsWhen(noted("url_refused"));
  expect(issuer.received).toEqual([]);

  await relay.restart({ flags: ["--sign-in-origin", issuer.origin] });
  await signInTo(relay.owner, id);
  expect(await readNote(relay.owner, id)).toBe(NOTE);
});

test.for(["its challenge", "its metadata", "a redirect"] as const)(
  "a tunnelled server cannot lead the relay to a private address by %s",
  async (way, { relay, developer }) => {
    const neighbour = await startUpstream(byHand);
    const metadata = "/.well-known/oauth-protected-resource/mcp";
    const { node } = await openTunnel(developer, (exchange) => {
      const own = new URL(node.mcp_url).origin;
      if (exchange.request.url !== metadata) {
        const origin = way === "its challenge" ? neighbour.origin : own;
        const challenge = `Bearer resource_metadata="${origin}${metadata}"`;
        exchange.answer("{}", 401, { "www-authenticate": challenge });
      } else if (way === "a redirect") {
        exchange.answer("", 302, { location: neighbour.origin + metadata });
      } else {
        const authorization_servers = [`https://localhost:${neighbour.port}`];
        exchange.answer(JSON.stringify({ resource: node.mcp_url, authorization_servers }));
      }
    });

    const status = await relay.owner.status("POST", `/mcps/${node.mcp_id}/sign-in`);

    expect(status).toBeGreaterThanOrEqual(400);
    await developer.rowsWhen(noted("url_refused"));
    expect(neighbour.received).toEqual([]);
  },
);
