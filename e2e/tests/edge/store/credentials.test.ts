// Credentials reach the server, and no file, output, API answer or export of Staple's.

import { readFileSync, statSync } from "node:fs";
import { gzipSync } from "node:zlib";
import {
  begin,
  byHand,
  entriesUnder,
  eventsOf,
  expect,
  exportOf,
  legacyCaller,
  Puppet,
  post,
  type Sending,
  type Staple,
  type StapleNode,
  send,
  shell,
  startUpstream,
  test,
  toolCall,
  toolResult,
} from "../rig/index.ts";

/** Every credential here has this shape, and is named for where it was planted. */
const PLANTED = /planted-[\w-]+/g;

const form = { "content-type": "application/x-www-form-urlencoded" };

function plantedIn(texts: string[]): string[] {
  return [...new Set(texts.flatMap((text) => text.match(PLANTED) ?? []))];
}

function filesOf(staple: Staple): string[] {
  const files = entriesUnder(staple.home).filter((entry) => statSync(entry).isFile());
  return files.map((file) => file + readFileSync(file, "latin1"));
}

/** The credentials that can be had from a data folder, directly or through any command. */
async function leaksFrom(staple: Staple): Promise<string[]> {
  const commands = [["sessions"], ["sessions", "--json"], ["log"], ["log", "--json"], ["export"]];
  for (const { id } of await staple.rows()) commands.push(["show", id], ["show", id, "--json"]);
  const exits = await Promise.all(commands.map((args) => staple.run(args)));
  expect(exits.map((exit) => exit.code)).toEqual(commands.map(() => 0));
  return plantedIn([...exits.flatMap((exit) => [exit.stdout, exit.stderr]), ...filesOf(staple)]);
}

/** The same for a running node, with its write-ahead log, its API and its own output. */
async function leaksFromNode(staple: Staple, node: StapleNode): Promise<string[]> {
  const whileRunning = [await (await node.api("/api/v1/sessions")).text(), ...filesOf(staple)];
  const { stdout, stderr } = await node.stop();
  return [...plantedIn([...whileRunning, stdout, stderr]), ...(await leaksFrom(staple))];
}

test("an agent's headers, cookies and query keep their names, and lose their values", async ({
  staple,
}) => {
  const answered = {
    "set-cookie": "sid=planted-set-cookie; HttpOnly",
    "mcp-session-id": "s-123456",
  };
  const upstream = await startUpstream((exchange) => exchange.answer(toolResult(1), 200, answered));
  const node = await staple.up(upstream.url);
  const path = "/mcp?region=eu&api_key=planted-query&access_token=planted-query-token";
  const headers = {
    authorization: "Bearer planted-bearer",
    "proxy-authorization": "Basic planted-proxy",
    cookie: "sid=planted-cookie; other=planted-second-cookie",
    "x-api-key": "planted-api-key",
    "x-auth-token": "planted-auth-token",
    "cf-access-client-secret": "planted-client-secret",
    referer: "https://app.example/callback?code=planted-referer",
  };

  await send(node.mcp_url, {
    path,
    headers,
    body: toolCall(1, "echo", { password: "planted-argument" }),
  });

  expect((await upstream.next()).request).toMatchObject({
    url: path,
    headers: { authorization: headers.authorization, cookie: headers.cookie },
  });
  await staple.row({ tool: "echo" });
  expect(await leaksFromNode(staple, node)).toEqual([]);
  const [sent, cameBack] = await eventsOf(staple);
  expect(sent).toMatchObject({
    redacted: true,
    path: expect.stringMatching(/^\/mcp\?region=eu&api_key=.*&access_token=/),
    body: toolCall(1, "echo", { password: "[redacted]" }),
  });
  expect(Object.fromEntries(sent.headers)).toMatchObject({
    authorization: expect.stringMatching(/^Bearer /),
    "x-api-key": expect.any(String),
  });
  expect(cameBack.headers).toContainEqual(["mcp-session-id", "s-123456"]);
});

test("an OAuth flow leaves none behind", async ({ staple }) => {
  const upstream = await startUpstream(byHand);
  const node = await staple.up(upstream.url, ["--allow-path", "/oauth"]);
  const exchange = async (sending: Sending, body: string | Buffer, status = 200, headers = {}) => {
    const reply = send(node.mcp_url, sending);
    (await upstream.next()).answer(body, status, headers);
    expect(await reply).toMatchObject({ bytes: Buffer.from(body), headers });
  };
  const challenge = { "www-authenticate": 'Bearer error="invalid_token", scope="orders"' };
  const tokens = { access_token: "planted-access", refresh_token: "planted-refresh" };
  const grant = "code=planted-grant&code_verifier=planted-verifier&client_secret=planted-secret";

  await exchange(
    { path: "/oauth/register", body: "{}" },
    '{"client_secret":"planted-issued","registration_access_token":"planted-registration"}',
  );
  await exchange({ path: "/oauth/authorize" }, "Redirecting to /back?code=planted-code", 302, {
    location: "https://app.example/back?code=planted-code&state=1#access_token=planted-fragment",
  });
  await exchange(
    { path: "/oauth/token", headers: form, body: grant },
    gzipSync(JSON.stringify({ ...tokens, id_token: "planted-identity" })),
    200,
    { "content-encoding": "gzip" },
  );
  await exchange(
    { body: toolCall(1, "echo"), headers: { authorization: "Bearer planted-expired" } },
    '{"error":"planted-expired has expired"}',
    401,
    challenge,
  );

  expect(await leaksFromNode(staple, node)).toEqual([]);
  const headers = (await eventsOf(staple)).flatMap((event) => event.headers);
  expect(headers).toContainEqual(Object.entries(challenge)[0]);
});

test("an OAuth request that goes to the MCP path by mistake leaves none behind", async ({
  staple,
}) => {
  const upstream = await startUpstream((exchange) => exchange.answer("Not MCP", 400));
  const node = await staple.up(upstream.url);

  await post(node.mcp_url, "grant_type=refresh_token&refresh_token=planted-in-a-form", form);
  await post(node.mcp_url, '{"grant_type":"refresh_token","refresh_token":"planted-in-json"}');

  expect(await leaksFromNode(staple, node)).toEqual([]);
});

test("a legacy endpoint keeps its session id, and loses its token", async ({ staple }) => {
  const endpoint = "/messages?sessionId=4f2a9c1e7b&token=planted-endpoint";
  const upstream = await startUpstream((exchange) => {
    if (exchange.request.method === "POST") exchange.answer("", 202);
    else exchange.stream().write(`event: endpoint\ndata: ${endpoint}\n\n`);
  });
  const node = await staple.up(`${upstream.origin}/sse`);
  await begin(node.mcp_url).receives(endpoint);

  await send(node.mcp_url, { path: endpoint, body: toolCall(1, "echo") });

  expect(await leaksFromNode(staple, node)).toEqual([]);
  expect(await exportOf(staple)).toContain("sessionId=4f2a9c1e7b");
});

test("requests that are refused or cannot be forwarded leave none behind", async ({ staple }) => {
  const upstream = await startUpstream();
  const node = await staple.up(upstream.url, ["--agent-token", "planted-agent-token"]);
  upstream.close();
  const headers = { authorization: "Bearer planted-agent-token" };

  await post(node.mcp_url, toolCall(1, "echo"), { authorization: "planted-without-scheme" });
  await send(node.mcp_url, { path: "/mcp?token=planted-unreachable", headers });
  await send(node.mcp_url, {
    path: "/token?key=planted-wrong-path",
    headers: { ...headers, ...form },
    body: "refresh_token=planted-refused-body",
  });

  expect(await leaksFromNode(staple, node)).toEqual([]);
  expect(await staple.rows()).toHaveLength(3);
});

test("those in a target and in --header are used for a replay, and never shown", async ({
  staple,
}) => {
  const upstream = await startUpstream();
  const target = `http://user:planted-password@${upstream.host}/mcp?api_key=planted-target`;
  const flags = ["--header", "X-Api-Key: planted-header"];
  const node = await staple.up(target, flags);
  await send(node.mcp_url, { path: "/mcp", body: toolCall(1, "echo") });
  const { id } = await staple.row({ tool: "echo" });

  const replays = [
    await staple.replay(id, "--as-me"),
    await staple.replay(id, "--header", "Authorization: Bearer planted-replay"),
  ];

  const sent = upstream.received.flatMap(({ request }) => request.rawHeaders);
  expect(plantedIn(sent).sort()).toEqual(["planted-header", "planted-replay"]);
  expect(plantedIn(replays.flatMap((exit) => [exit.stdout, exit.stderr]))).toEqual([]);
  expect(await leaksFromNode(staple, node)).toEqual([]);
});

const secretArguments = [
  ...["--token", "planted-flag", "--api-key=planted-equals", "PASSWORD=planted-assignment"],
  ...["--header", "Authorization: Bearer planted-nested", "postgres://app:planted-dsn@db/shop"],
];
const secretVariables = ["--env", "API_KEY=planted-variable", "--env", "ODD=planted-odd-name"];
const inherited = { env: { GITHUB_TOKEN: "planted-inherited" } };

/** The puppet, behind a start script that prints every secret that it is given. */
function talkativePuppet() {
  const script = `
    echo "$* $API_KEY $ODD $GITHUB_TOKEN" >&2
    echo "Using $API_KEY"
    exec "$1" "$2" "$3"`;
  return shell(script, ...new Puppet().command, ...secretArguments);
}

test("those of a command are kept out of its line, its stderr and its stray output", async ({
  staple,
}) => {
  const node = await staple.up(talkativePuppet(), secretVariables, inherited);

  await (await legacyCaller(node.mcp_url))("crash", { text: "Goodbye" }).ended;

  await staple.row({ tool: "crash" });
  expect(await leaksFromNode(staple, node)).toEqual([]);
  const stderr = (await eventsOf(staple)).find((event) => event.kind === "stderr");
  expect(stderr).toMatchObject({ redacted: true, body: expect.stringContaining("--api-key=") });
});

test("under `staple stdio` they pass to the client's stderr, and are not kept", async ({
  staple,
}) => {
  const args = ["stdio", ...secretVariables, "--", ...talkativePuppet()];
  const input = `${toolCall(1, "crash", { text: "Goodbye" })}\n`;

  const { stderr } = await staple.run(args, { ...inherited, input });

  expect(plantedIn([stderr])).toHaveLength(8);
  expect(await leaksFrom(staple)).toEqual([]);
});

test("no part of one is kept where the last of stderr begins inside it", async ({ staple }) => {
  const env = { API_KEY: `planted-${"0123456789".repeat(20)}` };
  const script = 'for _ in $(seq 99); do printf %s "$API_KEY " >&2; done; exit 1';

  await staple.run(["stdio", "--", ...shell(script)], { env });

  expect(await exportOf(staple)).not.toContain("0123456789");
});

test("a mistake on the command line does not echo them", async ({ staple }) => {
  const env = { STAPLE_AGENT_TOKEN: "planted-agent-variable" };
  const mistakes = [
    ["up", "--help"],
    ["up", "htp://user:planted-password@localhost:1/mcp?key=planted-query"],
    ["up", "localhost:1/mcp", "--header", "Bearer planted-header"],
    ["up", "localhost:1/mcp", "--header", "Authorization:", "Bearer", "planted-unquoted"],
    ["up", "--env", "planted-variable", "--", "cat"],
    ["up", "--", "no-such-command", "--token", "planted-argument"],
    ["stdio", "--", "API_KEY=planted-assignment", "cat"],
    ["stdio", "--", "no-such-command --token planted-one-word"],
  ];

  const exits = await Promise.all(mistakes.map((args) => staple.run(args, { env })));

  expect(plantedIn(exits.flatMap((exit) => [exit.stdout, exit.stderr]))).toEqual([]);
});
