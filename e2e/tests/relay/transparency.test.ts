// Bytes, streams and their endings cross a relay and its tunnel as they cross a laptop's edge.

import { gzipSync } from "node:zlib";
import {
  awkwardBodies,
  begin,
  byHand,
  eventsOf,
  expect,
  messagesGoing,
  notification,
  openTunnel,
  post,
  relayBehindNginx,
  send,
  sse,
  test,
  toolCall,
  toolResult,
} from "./rig/index.ts";

const call = { body: toolCall(1, "slow") };

test("awkward bodies keep their bytes both ways, and in the record", async ({ developer }) => {
  const { upstream, url } = await openTunnel(developer, (it) => it.answer(it.body));
  const bodies = Object.values(awkwardBodies);

  const replies = [];
  for (const body of bodies) replies.push((await post(url, body)).bytes);

  expect(upstream.received.map(({ body }) => body)).toEqual(bodies);
  expect(replies).toEqual(bodies);
  await expect
    .poll(async () => messagesGoing("to_client", await eventsOf(developer)))
    .toEqual(bodies);
});

test("methods, queries, statuses, headers and codings pass unchanged", async ({ developer }) => {
  const { upstream, url } = await openTunnel(developer, byHand);
  const query = "?b=2&a=%2f+%20&b=&c";
  const sent = {
    cookie: "a=1; b=2",
    origin: "https://app.example",
    "x-latin-1": "caf\xe9",
    "x-empty": "",
  };
  const answered = {
    "content-encoding": "gzip",
    "set-cookie": ["a=1; HttpOnly", "b=2"],
    "www-authenticate": 'Bearer scope="a b"',
  };
  const body = gzipSync(toolResult(1));

  for (const [method, status] of Object.entries({ GET: 200, POST: 401, DELETE: 502, PATCH: 599 })) {
    const reply = send(url, { method, path: new URL(url).pathname + query, headers: sent });
    const exchange = await upstream.next();
    exchange.answer(body, status, answered);

    expect(exchange.request).toMatchObject({ method, url: `/mcp${query}`, headers: sent });
    expect(await reply).toMatchObject({ status, headers: answered, bytes: body });
  }
});

test("nothing of the tunnel's own shows in the headers, either way", async ({ developer }) => {
  const { upstream, url } = await openTunnel(developer);

  const reply = await post(url, call.body);

  const namesIn = (headers: object) => Object.keys(headers).sort().join(" ");
  expect(namesIn((await upstream.next()).request.headers)).toBe(
    "accept content-length content-type host x-forwarded-for x-forwarded-host x-forwarded-proto",
  );
  expect(namesIn(reply.headers)).toBe("connection content-type date transfer-encoding");
});

test("the upstream's own address, in a redirect or an endpoint, becomes the tunnel's", async ({
  developer,
}) => {
  const { upstream, url } = await openTunnel(developer, byHand);

  const redirected = post(url, call.body);
  (await upstream.next()).answer("", 307, { location: `${upstream.url}/?a=%2F` });
  const stream = begin(url);
  (await upstream.next()).stream().write(`event: endpoint\ndata: ${upstream.origin}/in?id=1\n\n`);
  await stream.receives("\n\n");

  expect((await redirected).headers.location).toBe(`${url}/?a=%2F`);
  expect(stream.text).toBe(`event: endpoint\ndata: ${new URL(url).origin}/in?id=1\n\n`);
});

test("behind nginx too, each event arrives before the next is sent", async () => {
  const { upstream, url } = await openTunnel((await relayBehindNginx()).owner.developer(), byHand);
  const pieces = [sse(notification("one")), ": keep-alive\n\n", "data: {", '"half":1}\n\n'];
  const reply = begin(url, call);

  const stream = (await upstream.next()).stream();
  for (const piece of pieces) {
    stream.write(piece);
    await reply.receives(piece);
  }
  stream.end();

  expect([await reply.ended, reply.text]).toEqual(["complete", pieces.join("")]);
});

test.for(["before", "after"])(
  "an agent that hangs up %s the headers is heard by the server",
  async (when, { developer }) => {
    const { upstream, url } = await openTunnel(developer, byHand);
    const reply = begin(url, call);
    const exchange = await upstream.next();
    if (when === "after") {
      exchange.stream();
      await reply.headersArrive();
    }

    reply.hangUp();

    await expect.poll(() => exchange.abandoned).toBe(true);
    await developer.row({ tool: "slow", outcome: "cancelled" });
  },
);

test("a server that breaks off is heard by the agent", async ({ developer }) => {
  const { upstream, url } = await openTunnel(developer, byHand);
  const reply = begin(url, call);
  const stream = (await upstream.next()).stream();
  stream.write(": working\n\n");
  await reply.receives("working");

  stream.socket?.resetAndDestroy();

  expect(await reply.ended).toBe("broken");
  await developer.row({ tool: "slow", outcome: "failed" });
});
