// Agents reach the MCP path, what OAuth discovery names and what the user allows, and nothing else.

import { gzipSync } from "node:zlib";
import {
  type Behaviour,
  expect,
  post,
  request,
  send,
  startUpstream,
  statusOf,
  test,
  wordsOf,
} from "../rig/index.ts";

const ISSUER_METADATA = "/.well-known/oauth-authorization-server";

const welcoming: Behaviour = (exchange) => exchange.answer("{}");

/** Names two endpoints at `origin`, and one on another host. */
function metadataAt(origin: string) {
  return JSON.stringify({
    issuer: origin,
    token_endpoint: `${origin}/oauth/token`,
    registration_endpoint: `${origin}/oauth/register`,
    authorization_endpoint: "https://login.example/oauth/authorize",
    service_documentation: `${origin}/docs`,
  });
}

/** An authorization server that learns its own address from one of the request's headers. */
function issuer(header: "host" | "x-forwarded-host"): Behaviour {
  return (exchange) => exchange.answer(metadataAt(`http://${exchange.request.headers[header]}`));
}

test("any other path gets 404, and a row that names --allow-path", async ({ staple }) => {
  const upstream = await startUpstream(welcoming);
  const node = await staple.up(upstream.url);

  for (const path of ["/admin", "/", "/mcp/admin", "/mcpx", "/.env", "/.well-known/other"]) {
    expect(await statusOf(node.mcp_url, path), path).toBe(404);
  }

  expect(upstream.paths()).toEqual([]);
  const row = await staple.row({ text: "GET /admin" });
  expect(row.outcome).toBe("failed");
  expect(wordsOf(row)).toContain("--allow-path");
});

test("the agent URL has the upstream's path", async ({ staple }) => {
  const upstream = await startUpstream(welcoming);
  const node = await staple.up(`${upstream.origin}/v2/tools`);

  expect(new URL(node.mcp_url).pathname).toBe("/v2/tools");
  expect(await statusOf(node.mcp_url, "/v2/tools")).toBe(200);
  expect(await statusOf(node.mcp_url, "/mcp")).toBe(404);
});

test("--allow-path opens a path and what is under it", async ({ staple }) => {
  const upstream = await startUpstream(welcoming);
  const node = await staple.up(upstream.url, ["--allow-path", "/docs", "--allow-path", "/health"]);
  const open = ["/docs", "/docs/a%20b.html?page=2", "/health"];

  for (const path of [...open, "/docs-private", "/admin"]) await send(node.mcp_url, { path });

  expect(upstream.paths()).toEqual(open);
});

test("dot segments and encoded slashes do not get around the policy", async ({ staple }) => {
  const upstream = await startUpstream(welcoming);
  const node = await staple.up(upstream.url, ["--allow-path", "/docs"]);
  const climbs = ["/../", "/%2e%2e/", "/.%2E/", "/..%2f", "%2f..%2F", "/..%5c", "/..\\", "/..;/"];

  for (const base of ["/mcp", "/docs", ISSUER_METADATA]) {
    for (const climb of [...climbs, "/%252e%252e/"]) {
      const path = `${base}${climb}admin`;
      expect(await statusOf(node.mcp_url, path), path).toBe(404);
    }
  }

  expect(upstream.paths()).toEqual([]);
});

test("a request line that names another server does not reach it", async ({ staple }) => {
  const [upstream, bystander] = [await startUpstream(welcoming), await startUpstream(welcoming)];
  const node = await staple.up(upstream.url);

  await send(node.mcp_url, { path: bystander.url });

  expect(bystander.received).toEqual([]);
});

test("OAuth discovery is open", async ({ staple }) => {
  const upstream = await startUpstream(welcoming);
  const node = await staple.up(upstream.url);
  const paths = [
    "/.well-known/oauth-protected-resource",
    "/.well-known/oauth-protected-resource/mcp",
    ISSUER_METADATA,
    `${ISSUER_METADATA}/tenant`,
    "/.well-known/openid-configuration",
  ];

  for (const path of paths) await send(node.mcp_url, { path });

  expect(upstream.paths()).toEqual(paths);
});

test.for(["host", "x-forwarded-host"] as const)(
  "metadata built on %s passes unchanged, and opens the server's own endpoints",
  async (header, { staple }) => {
    const upstream = await startUpstream(issuer(header));
    const { mcp_url } = await staple.up(upstream.url);
    expect(await statusOf(mcp_url, "/oauth/token")).toBe(404);

    const metadata = await send(mcp_url, { path: ISSUER_METADATA });

    const origin = header === "host" ? upstream.origin : new URL(mcp_url).origin;
    expect(metadata.text).toBe(metadataAt(origin));
    expect(await statusOf(mcp_url, "/oauth/token")).toBe(200);
    expect(await statusOf(mcp_url, "/oauth/register")).toBe(200);
    for (const path of ["/oauth/authorize", "/oauth/token/more", "/oauth", "/docs"]) {
      expect(await statusOf(mcp_url, path), path).toBe(404);
    }
  },
);

test("compressed metadata opens its endpoints too", async ({ staple }) => {
  const upstream = await startUpstream((exchange) => {
    const metadata = metadataAt(`http://${exchange.request.headers.host}`);
    exchange.answer(gzipSync(metadata), 200, { "content-encoding": "gzip" });
  });
  const node = await staple.up(upstream.url);

  await send(node.mcp_url, { path: ISSUER_METADATA });

  expect(await statusOf(node.mcp_url, "/oauth/token")).toBe(200);
});

test("a 401 opens the metadata that it points to", async ({ staple }) => {
  const upstream = await startUpstream(({ request, response }) => {
    const metadata = `http://${request.headers["x-forwarded-host"]}/about/resource`;
    const challenge = { "www-authenticate": `Bearer resource_metadata="${metadata}"` };
    response.writeHead(request.url === "/mcp" ? 401 : 200, challenge).end();
  });
  const node = await staple.up(upstream.url);

  await post(node.mcp_url, request(1, "ping"));

  expect(await statusOf(node.mcp_url, "/about/resource")).toBe(200);
});

test("a client that kept the metadata refreshes its token after a restart", async ({ staple }) => {
  const upstream = await startUpstream(issuer("x-forwarded-host"));
  const first = await staple.up(upstream.url);
  await send(first.mcp_url, { path: ISSUER_METADATA });
  await first.stop();

  const second = await staple.up(upstream.url);

  expect(await statusOf(second.mcp_url, "/oauth/token")).toBe(200);
});

test("metadata that names the upstream as its resource draws a note", async ({ staple }) => {
  const upstream = await startUpstream((exchange) =>
    exchange.answer(JSON.stringify({ resource: `http://${exchange.request.headers.host}/mcp` })),
  );
  const node = await staple.up(upstream.url);

  const reply = await send(node.mcp_url, { path: "/.well-known/oauth-protected-resource/mcp" });

  expect(reply.message).toEqual({ resource: upstream.url });
  expect((await staple.row({})).notes[0].fix).toContain(new URL(node.mcp_url).origin);
});
