// From an endpoint's challenge to the user's answer: discovery, registration and access requests.

import {
  APP_NAME,
  App,
  answer,
  apiOf,
  ask,
  expect,
  type Fields,
  grantsOf,
  issuerOf,
  post,
  protect,
  REDIRECT_URI,
  registration,
  STATE,
  test,
  toolCall,
} from "./rig/index.ts";

const read = async (url: string) => (await fetch(url)).json();
const withoutQuery = (url: URL | null) => url && url.origin + url.pathname;

test("each resource's challenge leads to the authorization server", async ({ staple }) => {
  const { upstream, node, url } = await protect(staple);
  const issuer = issuerOf(node);

  for (const resource of [url, apiOf(node)]) {
    const { origin, pathname } = new URL(resource);
    const metadata = `${origin}/.well-known/oauth-protected-resource${pathname}`;
    const { status, headers } = await fetch(resource);
    expect(status).toBe(401);
    expect(headers.get("www-authenticate")).toContain(`resource_metadata="${metadata}"`);
    expect(await read(metadata)).toMatchObject({ resource, authorization_servers: [issuer] });
  }
  const discovery = await fetch(`${issuer}/.well-known/oauth-authorization-server`, {
    headers: { origin: "https://desk.example" },
  });

  expect(discovery.headers.get("access-control-allow-origin")).toBe("*");
  expect(await discovery.json()).toMatchObject({
    issuer,
    authorization_endpoint: `${issuer}/oauth/authorize`,
    token_endpoint: `${issuer}/oauth/token`,
    registration_endpoint: `${issuer}/oauth/register`,
    revocation_endpoint: `${issuer}/oauth/revoke`,
    code_challenge_methods_supported: ["S256"],
    client_id_metadata_document_supported: true,
    authorization_response_iss_parameter_supported: true,
  });
  expect(new URL(url).origin).not.toBe(issuer);
  expect((await post(url, toolCall(1, "echo"))).status).toBe(401);
  expect(upstream.received).toEqual([]);
});

test("an approval goes back with a code, the state and the issuer, once", async ({ staple }) => {
  const { node, url } = await protect(staple);
  const app = await App.register(node);
  const id = await app.request(url);

  const { body: request } = await ask(node, "GET", `/access-requests/${id}`);
  const back = await answer(node, id, { approved: true });

  expect(request).toMatchObject({
    app: { name: APP_NAME, client_id: app.clientId, has_metadata_document: false },
    redirect_uri: REDIRECT_URI,
    resource: url,
    kind: "endpoint",
    mcp_id: node.mcp_id,
  });
  expect(Math.round((Date.parse(request.expires_at) - Date.now()) / 300_000)).toBe(2);
  expect(withoutQuery(back)).toBe(REDIRECT_URI);
  expect(Object.fromEntries(back.searchParams)).toEqual({
    code: expect.any(String),
    state: STATE,
    iss: issuerOf(node),
  });
  await expect(answer(node, id, { approved: true })).rejects.toThrow("404");
  expect(await grantsOf(node)).toHaveLength(1);
});

test("a denial goes back with no code, and cannot be taken back", async ({ staple }) => {
  const { node, url } = await protect(staple);
  const id = await (await App.register(node)).request(url);

  const { searchParams } = await answer(node, id, { approved: false });

  expect(Object.fromEntries(searchParams)).toMatchObject({
    error: "access_denied",
    state: STATE,
    iss: issuerOf(node),
  });
  expect(searchParams.has("code")).toBe(false);
  await expect(answer(node, id, { approved: true })).rejects.toThrow("404");
  expect(await grantsOf(node)).toEqual([]);
});

test("a request that has expired cannot be approved", async ({ staple }) => {
  const { node, url } = await protect(staple, undefined, { STAPLE_ACCESS_REQUEST_SECONDS: "1" });
  const id = await (await App.register(node)).request(url);

  await expect
    .poll(async () => (await ask(node, "GET", `/access-requests/${id}`)).status)
    .toBe(404);

  await expect(answer(node, id, { approved: true })).rejects.toThrow("404");
  expect(await grantsOf(node)).toEqual([]);
});

test("a browser is only ever sent to a redirect URI that was registered", async ({ staple }) => {
  const { node, url } = await protect(staple);
  const registered = [REDIRECT_URI, "http://127.0.0.1:8100/back?app=1", "desk://callback"];
  const app = await App.register(node, { redirect_uris: registered });
  const others = [
    `${REDIRECT_URI}/`,
    `${REDIRECT_URI}/../other`,
    `${REDIRECT_URI}?next=other`,
    `${REDIRECT_URI}#other`,
    "https://desk.example/Callback",
    "https://desk.example:8443/callback",
    "http://desk.example/callback",
    "https://desk.example.other.example/callback",
    "https://desk.example@other.example/callback",
    "http://127.0.0.1:8100/other?app=1",
    "http://127.0.0.1:8100/back",
    "http://127.0.0.1:8100@other.example/back?app=1",
    "http://localhost:8100/back?app=1",
  ];

  const stranger = { client_id: "nobody" };
  for (const fields of [stranger, ...others.map((redirect_uri) => ({ redirect_uri }))]) {
    const refusal = { status: 400, next: null };
    expect(await app.authorize(url, fields), JSON.stringify(fields)).toMatchObject(refusal);
  }
  for (const redirect_uri of [...registered, "http://127.0.0.1:8200/back?app=1"]) {
    const back = await answer(node, await app.request(url, { redirect_uri }), { approved: true });
    expect(back.href.split(/[?&](code|state|iss)=/)[0]).toBe(redirect_uri);
  }
});

test("a redirect URI that is unsafe or missing cannot be registered", async ({ staple }) => {
  const { node } = await protect(staple);

  for (const redirect_uris of [
    [],
    ["javascript:alert(1)"],
    ["data:text/html,hello"],
    ["http://desk.example/callback"],
    [`${REDIRECT_URI}#fragment`],
    [REDIRECT_URI, "/callback"],
  ]) {
    const response = await registration(node, { redirect_uris });
    expect(response.status, redirect_uris.join()).toBe(400);
    expect((await response.json()).error).toMatch(/^invalid_(redirect_uri|client_metadata)$/);
  }
});

test("a request without S256 or a known resource goes back with an error", async ({ staple }) => {
  const { node, url } = await protect(staple);
  const app = await App.register(node);
  const mistakes: [Fields, RegExp][] = [
    [{ code_challenge: undefined }, /^invalid_request$/],
    [{ code_challenge_method: "plain" }, /^invalid_request$/],
    [{ code_challenge_method: undefined }, /^invalid_request$/],
    [{ response_type: "token" }, /^unsupported_response_type$/],
    [{ resource: undefined }, /^invalid_(request|target)$/],
    [{ resource: node.mcp_url }, /^invalid_target$/],
    [{ resource: `${issuerOf(node)}/api/v1` }, /^invalid_target$/],
  ];

  for (const [fields, error] of mistakes) {
    const { next } = await app.authorize(url, fields);
    expect(withoutQuery(next), Object.entries(fields).join()).toBe(REDIRECT_URI);
    expect(next?.searchParams.get("error")).toMatch(error);
    expect(next?.searchParams.get("state")).toBe(STATE);
  }
});
