// Bodies, statuses and headers cross the edge unchanged, and the recording keeps the same bytes.

import { randomBytes } from "node:crypto";
import { connect } from "node:net";
import { text } from "node:stream/consumers";
import {
  awkwardBodies,
  byHand,
  digest,
  eventsOf,
  expect,
  messagesGoing,
  post,
  request,
  send,
  startUpstream,
  test,
  toolCall,
  toolResult,
} from "../rig/index.ts";

const startEcho = () => startUpstream((exchange) => exchange.answer(exchange.body));

test("awkward bodies keep their bytes both ways, and in the export", async ({ staple }) => {
  const upstream = await startEcho();
  const node = await staple.up(upstream.url);

  for (const [name, body] of Object.entries(awkwardBodies)) {
    const reply = await post(node.mcp_url, body);
    expect((await upstream.next()).body, name).toEqual(body);
    expect(reply.bytes, name).toEqual(body);
  }

  await node.stop();
  const events = await eventsOf(staple);
  expect(messagesGoing("to_server", events)).toEqual(Object.values(awkwardBodies));
  expect(messagesGoing("to_client", events)).toEqual(Object.values(awkwardBodies));
});

test("a large body keeps its bytes, with a length or in chunks", async ({ staple }) => {
  const upstream = await startEcho();
  const node = await staple.up(upstream.url);
  const body = Buffer.from(toolCall(1, "upload", { data: randomBytes(1 << 20).toString("hex") }));
  const chunks = [body.subarray(0, 1), body.subarray(1, 70_001), body.subarray(70_001)];

  const replies = [await post(node.mcp_url, body), await post(node.mcp_url, chunks)];

  await node.stop();
  const events = await eventsOf(staple);
  const twice = [digest(body), digest(body)];
  expect(upstream.received.map((exchange) => digest(exchange.body))).toEqual(twice);
  expect(replies.map((reply) => digest(reply.bytes))).toEqual(twice);
  expect(messagesGoing("to_server", events).map(digest)).toEqual(twice);
  expect(messagesGoing("to_client", events).map(digest)).toEqual(twice);
});

test("every status passes with its body", async ({ staple }) => {
  const upstream = await startUpstream(byHand);
  const node = await staple.up(upstream.url);

  for (const status of [200, 202, 204, 304, 400, 401, 403, 404, 405, 421, 429, 500, 503, 599]) {
    const page = status === 204 || status === 304 ? "" : `<h1>${status}</h1>`;
    const reply = post(node.mcp_url, request(1, "ping"));
    (await upstream.next()).answer(page, status, { "content-type": "text/html" });

    expect(await reply).toMatchObject({ status, text: page });
  }
});

test("every HTTP method passes with its query", async ({ staple }) => {
  const upstream = await startUpstream();
  const node = await staple.up(upstream.url);
  const methods = ["GET", "HEAD", "POST", "DELETE", "OPTIONS", "PATCH"];
  const path = "/mcp?b=2&a=%2f+%20&b=&c";

  for (const method of methods) await send(node.mcp_url, { method, path });

  const seen = upstream.received.map(({ request }) => [request.method, request.url]);
  expect(seen).toEqual(methods.map((method) => [method, path]));
});

test("end-to-end headers pass both ways, and hop-by-hop ones do not", async ({ staple }) => {
  const upstream = await startUpstream(byHand);
  const node = await staple.up(upstream.url);
  const sent = {
    accept: "application/json, text/event-stream",
    "accept-encoding": "gzip, br",
    authorization: "Bearer the-agents-own",
    cookie: "a=1; b=2",
    "last-event-id": "7",
    "mcp-method": "tools/call",
    "mcp-name": "=?base64?w6k=?=",
    "mcp-param-region": "eu",
    "mcp-protocol-version": "2026-07-28",
    "mcp-session-id": "session-1",
    origin: "https://app.example",
    "user-agent": "my-agent/1.0",
    "x-latin-1": "caf\xe9",
    "x-empty": "",
  };
  const answered = {
    "access-control-allow-origin": "*",
    "content-type": "application/json; charset=UTF-8",
    date: "Thu, 01 Jan 2026 00:00:00 GMT",
    "mcp-session-id": "session-2",
    "set-cookie": ["a=1; HttpOnly", "b=2"],
    "www-authenticate": 'Bearer error="insufficient_scope", scope="a b"',
    "x-accel-buffering": "no",
  };
  const hop = { connection: "x-this-hop", "x-this-hop": "1" };

  const reply = post(node.mcp_url, Buffer.from(toolCall(1, "é")), { ...sent, ...hop });
  const exchange = await upstream.next();
  exchange.answer(toolResult(1), 200, { ...answered, ...hop });

  const { headers } = await reply;
  expect(exchange.request.headers).toMatchObject(sent);
  expect(headers).toMatchObject(answered);
  expect(exchange.request.headers).not.toHaveProperty("x-this-hop");
  expect(headers).not.toHaveProperty("x-this-hop");
});

test("only X-Forwarded headers are added, and never those of --header", async ({ staple }) => {
  const upstream = await startUpstream();
  const node = await staple.up(upstream.url, ["--header", "Authorization: Bearer the-users-own"]);

  await post(node.mcp_url, toolCall(1, "echo"));

  expect(Object.keys((await upstream.next()).request.headers).sort()).toEqual([
    "accept",
    "content-length",
    "content-type",
    "host",
    "x-forwarded-for",
    "x-forwarded-host",
    "x-forwarded-proto",
  ]);
});

test("an HTTP/1.0 client is served, and bytes that are not HTTP harm nobody", async ({
  staple,
}) => {
  const upstream = await startUpstream();
  const node = await staple.up(upstream.url);
  const { port, host, hostname } = new URL(node.mcp_url);
  const say = (bytes: string) => {
    const socket = connect(Number(port), hostname);
    socket.write(bytes);
    return text(socket);
  };
  const body = toolCall(1, "echo");
  const head = `POST /mcp HTTP/1.0\r\nHost: ${host}\r\nContent-Length: ${body.length}\r\n\r\n`;

  expect(await say("\x16\x03\x01 hello\r\n\r\n")).toMatch(/^HTTP\/1.1 400 /);
  expect((await say(head + body)).split("\r\n\r\n")[1]).toBe(toolResult(1));
});

test("a redirect to the upstream's own address points back through the edge", async ({
  staple,
}) => {
  const upstream = await startUpstream(byHand);
  const node = await staple.up(upstream.url);
  const elsewhere = `https://login.example/authorize?resource=${upstream.url}`;

  for (const [location, expected] of [
    [`${upstream.url}/?a=%2F`, `${node.mcp_url}/?a=%2F`],
    ["/mcp/", "/mcp/"],
    [elsewhere, elsewhere],
  ]) {
    const reply = post(node.mcp_url, request(1, "ping"));
    (await upstream.next()).answer("", 307, { location });

    expect(await reply).toMatchObject({ status: 307, headers: { location: expected } });
  }
  expect(upstream.received).toHaveLength(3);
});
