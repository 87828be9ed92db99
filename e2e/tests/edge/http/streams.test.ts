// Streams are passed on event by event and for as long as they last, and so are their endings.

import { setTimeout as pause } from "node:timers/promises";
import {
  begin,
  byHand,
  eventsOf,
  expect,
  messagesGoing,
  nothingPending,
  notification,
  post,
  problems,
  send,
  sse,
  startUpstream,
  statusOf,
  test,
  toolCall,
  toolResult,
} from "../rig/index.ts";

const call = { body: toolCall(1, "slow") };
const log = (data: string) => notification("notifications/message", { level: "info", data });

test.for([
  ["GET", {}],
  ["POST", call],
] as const)("on %s, each event arrives before the next is sent", async ([, sent], { staple }) => {
  const upstream = await startUpstream(byHand);
  const node = await staple.up(upstream.url);
  const reply = begin(node.mcp_url, sent);
  const pieces = [sse(log("one")), ": keep-alive\n\n", sse(log("two")), "data: {", '"half":1}\n\n'];

  const stream = (await upstream.next()).stream();
  await reply.headersArrive();
  for (const piece of pieces) {
    stream.write(piece);
    await reply.receives(piece);
  }
  stream.end();

  expect(await reply.ended).toBe("complete");
  expect(reply.text).toBe(pieces.join(""));
});

test("every spelling of SSE passes as it is, and is recorded unframed", async ({ staple }) => {
  const upstream = await startUpstream(byHand);
  const node = await staple.up(upstream.url);
  const reply = post(node.mcp_url, call.body);
  const wire = [
    `\ufeffdata:${log("é")}\r\r`,
    "id: 1\r\nretry: 500\r\ndata:\r\n\r\n",
    'data: {"jsonrpc":"2.0","id":1,\r\n: between\r\ndata:  "result":{"content":[]}}\r\n\r\n',
  ].join("");

  const stream = (await upstream.next()).stream();
  for (const byte of Buffer.from(wire)) stream.write(Buffer.of(byte));
  stream.end();

  expect((await reply).bytes).toEqual(Buffer.from(wire));
  await node.stop();
  expect(messagesGoing("to_client", await eventsOf(staple)).map(String)).toEqual([
    log("é"),
    '{"jsonrpc":"2.0","id":1,\n "result":{"content":[]}}',
  ]);
  expect(await staple.rows()).toMatchObject([{ tool: "slow", outcome: "ok" }]);
});

test("--timeout limits neither a slow answer nor a silent stream", async ({ staple }) => {
  const upstream = await startUpstream(byHand);
  const node = await staple.up(upstream.url, ["--timeout", "1s"]);
  const slowReply = post(node.mcp_url, call.body);
  const slow = await upstream.next();
  const silentReply = send(node.mcp_url);
  const silent = (await upstream.next()).stream();

  // Outlasting the limit is itself the condition here.
  await pause(1_500);
  slow.answer(toolResult(1));
  silent.end(sse(log("still here")));

  expect((await slowReply).text).toBe(toolResult(1));
  expect((await silentReply).text).toBe(sse(log("still here")));
});

test.for(["before", "after"])(
  "a client that hangs up %s the headers is heard by the server",
  async (when, { staple }) => {
    const upstream = await startUpstream(byHand);
    const node = await staple.up(upstream.url);
    const reply = begin(node.mcp_url, call);
    const exchange = await upstream.next();
    if (when === "after") {
      exchange.stream();
      await reply.headersArrive();
    }

    reply.hangUp();

    await expect.poll(() => exchange.abandoned).toBe(true);
    expect(await staple.row({ tool: "slow" })).toMatchObject({ outcome: "cancelled" });
  },
);

test.for([
  ["a stream", { "content-type": "text/event-stream" }, sse(log("working"))],
  ["a JSON body", { "content-type": "application/json", "content-length": 99 }, '{"jsonrpc":'],
] as const)("a reset in %s reaches the client", async ([, headers, start], { staple }) => {
  const upstream = await startUpstream(byHand);
  const node = await staple.up(upstream.url);
  const reply = begin(node.mcp_url, call);
  const { response } = await upstream.next();
  response.writeHead(200, headers).write(start);
  await reply.receives(start);

  response.socket?.resetAndDestroy();

  expect(await reply.ended).toBe("broken");
  expect(await staple.row({ tool: "slow" })).toMatchObject({ outcome: "failed" });
});

test("a stream that ends without the answer fails its call", async ({ staple }) => {
  const upstream = await startUpstream((exchange) => exchange.stream().end(sse(log("bye"))));
  const node = await staple.up(upstream.url);

  await post(node.mcp_url, call.body);

  expect(await staple.row({ tool: "slow" })).toMatchObject({ outcome: "failed" });
});

test("a stream that is resumed finishes the call that it began with", async ({ staple }) => {
  const upstream = await startUpstream(byHand);
  const node = await staple.up(upstream.url);
  const session = { "mcp-session-id": "session-1" };
  const first = post(node.mcp_url, call.body, session);
  (await upstream.next()).stream().end("id: a1\nretry: 10\ndata:\n\n");
  await first;

  const second = send(node.mcp_url, { headers: { ...session, "last-event-id": "a1" } });
  (await upstream.next()).stream().end(`id: a2\n${sse(toolResult(1))}`);
  await second;

  await node.stop();
  const rows = await staple.rows();
  expect(rows.filter((row) => row.tool)).toMatchObject([{ tool: "slow", outcome: "ok" }]);
  expect(problems(rows)).toEqual([]);
});

test("Staple stops while streams are open, and leaves no call pending", async ({ staple }) => {
  const upstream = await startUpstream((exchange) => exchange.stream());
  const node = await staple.up(upstream.url);
  const replies = [begin(node.mcp_url), begin(node.mcp_url, call)];
  await Promise.all(replies.map((reply) => reply.headersArrive()));

  expect((await node.stop("SIGINT")).code).toBe(0);

  expect(await staple.rows()).toSatisfy(nothingPending);
});

test.for(["absolute", "relative"])(
  "an HTTP+SSE server's %s endpoint leads back through the edge",
  async (form, { staple }) => {
    const upstream = await startUpstream(byHand);
    const node = await staple.up(`${upstream.origin}/sse`);
    const endpoint = "/messages?sessionId=4f2a9c1e7b";
    const announcement = (origin: string) =>
      `event: endpoint\r\ndata: ${form === "absolute" ? origin : ""}${endpoint}\r\n\r\n`;
    expect(await statusOf(node.mcp_url, endpoint)).toBe(404);
    const reply = begin(node.mcp_url);

    const stream = (await upstream.next()).stream();
    stream.write(announcement(upstream.origin).slice(0, 30));
    stream.write(announcement(upstream.origin).slice(30));
    await reply.receives("\r\n\r\n");
    expect(reply.text).toBe(announcement(new URL(node.mcp_url).origin));

    const accepted = send(node.mcp_url, { ...call, path: endpoint });
    (await upstream.next()).answer("", 202);
    await accepted;
    stream.write(sse(toolResult(1)));

    expect(await staple.row({ tool: "slow" })).toMatchObject({ outcome: "ok" });
    expect(upstream.paths()).toEqual(["/sse", endpoint]);
    expect(await eventsOf(staple)).toContainEqual(expect.objectContaining({ path: endpoint }));
  },
);
