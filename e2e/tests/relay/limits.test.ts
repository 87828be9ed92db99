// Past a limit comes a 429 that names it, and a sender that stalls is hung up on.

import { once } from "node:events";
import { connect } from "node:net";
import {
  begin,
  byHand,
  echo,
  echoStatus,
  expect,
  noted,
  openTunnel,
  Relay,
  type Reply,
  relayWithTls,
  send,
  startUpstream,
  test,
  waitFor,
} from "./rig/index.ts";

const limitedBy = (variable: string) => ({
  status: 429,
  headers: { "retry-after": expect.stringMatching(/^[1-9]\d*$/) },
  text: expect.stringContaining(variable),
});

function burstUntilLimited(ask: () => Promise<Reply>): Promise<Reply> {
  return waitFor("a 429", async () => {
    const replies = await Promise.all(Array.from({ length: 10 }, ask));
    return replies.find(({ status }) => status === 429);
  });
}

/** Sends these bytes and no more, and waits for the relay to hang up. */
async function stall(relay: Relay, bytes: string): Promise<void> {
  const socket = connect(Number(new URL(relay.url).port), "127.0.0.1");
  await once(socket, "connect");
  socket
    .on("error", () => {})
    .resume()
    .write(bytes);
  await waitFor(`the relay to hang up after ${JSON.stringify(bytes)}`, () => socket.closed);
}

test("a tunnel that is called too often is limited, alone and for a while", async () => {
  const relay = await Relay.start({ env: { STAPLE_TUNNEL_RATE: "2" } });
  const developer = relay.owner.developer();
  const [busy, quiet] = [await openTunnel(developer), await openTunnel(developer)];

  const reply = await burstUntilLimited(() => echo(busy.url));

  expect(reply).toMatchObject(limitedBy("STAPLE_TUNNEL_RATE"));
  expect(await echoStatus(quiet.url)).toBe(200);
  await expect.poll(() => echoStatus(busy.url)).toBe(200);
  await developer.rowsWhen(noted("rate_limited"), busy.node.session);
  const metrics = await (await relay.owner.call("GET", "/metrics")).text();
  expect(metrics).toMatch(/^staple_limited_total [1-9]/m);
});

test("a tunnel holds only so many requests, and has room again when one ends", async () => {
  const relay = await Relay.start({ env: { STAPLE_TUNNEL_REQUESTS: "2" } });
  const { upstream, url } = await openTunnel(relay.owner.developer(), (exchange) =>
    exchange.request.method === "GET" ? exchange.stream() : exchange.answer("", 202),
  );
  const streams = [begin(url), begin(url)];
  await Promise.all(streams.map((stream) => stream.headersArrive()));

  expect(await echo(url)).toMatchObject(limitedBy("STAPLE_TUNNEL_REQUESTS"));
  expect(upstream.received).toHaveLength(2);

  streams[0].hangUp();
  await expect.poll(() => echoStatus(url)).toBe(202);
});

test("a user holds only so many tunnels, and may still take one over", async () => {
  const relay = await Relay.start({ env: { STAPLE_MAX_TUNNELS: "1" } });
  const developer = relay.owner.developer();
  const { upstream, url } = await openTunnel(developer);

  const second = await developer.run(["up", (await startUpstream()).url, "--relay", relay.url]);

  expect(second).toMatchObject({ code: 3, stderr: expect.stringContaining("STAPLE_MAX_TUNNELS") });
  expect((await developer.up(upstream.url)).mcp_url).toBe(url);
});

test("a user who calls the API too often is limited, and no other is", async () => {
  const relay = await Relay.start({ env: { STAPLE_USER_RATE: "3" } });
  const ann = await relay.addUser("ann");
  const headers = { authorization: `Bearer ${ann.token}` };

  const reply = await burstUntilLimited(() => send(`${relay.url}/api/v1/me`, { headers }));

  expect(reply).toMatchObject(limitedBy("STAPLE_USER_RATE"));
  expect(reply.message.error.code).toBe("too_many");
  expect(await relay.owner.status("GET", "/me")).toBe(200);
});

test("a sender that stalls is hung up on, and a silent stream is not", async () => {
  const env = { STAPLE_SENDER_SECONDS: "2" };
  const relay = await Relay.start({ env });
  const { upstream, url } = await openTunnel(relay.owner.developer(), byHand);
  const silent = begin(url);
  const stream = (await upstream.next()).stream();
  const unfinished = (address: string) => {
    const { host, pathname } = new URL(address);
    return `POST ${pathname} HTTP/1.1\r\nHost: ${host}\r\nContent-Length: 99\r\n\r\n{`;
  };
  const withTls = await relayWithTls({ env });

  await Promise.all([
    stall(relay, ""),
    stall(relay, "POST /mcp HTTP/1.1\r\nHo"),
    stall(relay, unfinished(url)),
    stall(relay, unfinished(`${relay.url}/auth/sign-in`)),
    stall(withTls, "\x16\x03"),
  ]);

  stream.end(": still here\n\n");
  expect([await silent.ended, silent.text]).toEqual(["complete", ": still here\n\n"]);
});
