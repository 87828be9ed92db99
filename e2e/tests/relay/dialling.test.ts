// How the developer's side reaches a relay, and what each side makes of a bad start.

import { once } from "node:events";
import { onTestFinished } from "vitest";
import {
  connect,
  expect,
  Network,
  Puppet,
  type Relay,
  relayWithTls,
  send,
  startUpstream,
  test,
} from "./rig/index.ts";

/** Dials by hand, says `hello`, and gives the relay's answer. */
async function greet(relay: Relay, hello: string) {
  const options = {
    protocols: ["staple-tunnel.1"],
    headers: { authorization: `Bearer ${relay.owner.token}` },
  };
  // Node's WebSocket takes headers, which the browser's types know nothing of.
  const socket: WebSocket = Reflect.construct(WebSocket, [`${relay.url}/api/v1/tunnel`, options]);
  onTestFinished(() => socket.close());
  await once(socket, "open");
  socket.send(hello);
  const [{ data }] = await once(socket, "message");
  return JSON.parse(data);
}

test("the handshake is versioned, and needs a token", async ({ relay }) => {
  const dial = (protocol: string, token: string) =>
    send(`${relay.url}/api/v1/tunnel`, {
      headers: {
        authorization: `Bearer ${token}`,
        connection: "Upgrade",
        upgrade: "websocket",
        "sec-websocket-key": btoa("sixteen letters!"),
        "sec-websocket-version": "13",
        "sec-websocket-protocol": protocol,
      },
    });

  const fromTheFuture = await dial("staple-tunnel.99", relay.owner.token);

  expect(fromTheFuture.status).toBe(400);
  expect(fromTheFuture.text).toContain("staple-tunnel.99");
  expect(fromTheFuture.text).toContain("staple-tunnel.1");
  expect((await dial("staple-tunnel.1", "wrong")).status).toBe(401);
});

test("a hello is welcomed or refused in one message", async ({ relay }) => {
  const { url } = await startUpstream();

  expect(await greet(relay, JSON.stringify({ target: { url } }))).toHaveProperty("welcome");
  for (const hello of ["not JSON", "{}", '{"target":{"url":"no URL"}}']) {
    expect(await greet(relay, hello), hello).toHaveProperty("refused.message");
  }
});

test("HTTPS_PROXY is used with its credentials, unless NO_PROXY names the relay", async () => {
  const relay = await relayWithTls();
  const [developer, network] = [relay.owner.developer(), await Network.to(relay)];
  const { host, hostname } = new URL(relay.url);
  const env = { HTTPS_PROXY: network.url.replace("//", "//ann:p%40ss@"), NO_PROXY: "" };
  const { command } = new Puppet();

  await (await developer.up(command, [], { env: { ...env, NO_PROXY: hostname } })).stop();
  expect(network.requests).toEqual([]);

  const client = await connect((await developer.up(command, [], { env })).mcp_url);
  const { content } = await client.callTool({ name: "echo", arguments: { text: "Hello" } });
  expect(content).toMatchObject([{ text: "Hello" }]);
  expect(network.requests[0]).toMatchObject({
    url: host,
    headers: { "proxy-authorization": `Basic ${btoa("ann:p@ss")}` },
  });

  network.requests.length = 0;
  expect((await developer.run(["sessions"], { env })).code).toBe(0);
  expect(network.requests).not.toEqual([]);
});

test("a relay whose certificate is not trusted is not dialled", async () => {
  const relay = await relayWithTls();
  const args = ["up", (await startUpstream()).url, "--relay", relay.url];

  const exit = await relay.owner.developer().run(args, { env: { SSL_CERT_FILE: undefined } });

  expect(exit).toMatchObject({ code: 3, stderr: expect.stringMatching(/certificate/) });
});

test("`up` says what is wrong with a first dial, and gives up", async ({ relay, developer }) => {
  const stranger = await startUpstream((exchange) => exchange.answer("Not here", 404));
  const up = (flags: string[], STAPLE_RELAY_TOKEN = developer.token) =>
    developer.run(["up", stranger.url, ...flags], { env: { STAPLE_RELAY_TOKEN } });
  const failure = (code: number, words: string) => ({
    code,
    stdout: "",
    stderr: expect.stringContaining(words),
  });
  const there = ["--relay", relay.url];

  expect(await up(there, "wrong")).toMatchObject(failure(3, "token"));
  expect(await up(there, "")).toMatchObject({ stderr: expect.stringContaining("staple login") });
  const noRelay = `http://localhost:${stranger.port}`;
  expect(await up(["--relay", noRelay])).toMatchObject(failure(3, noRelay));
  for (const [flag, value] of [
    ["--port", "0"],
    ["--ui-port", "0"],
    ["--external-url", relay.url],
  ]) {
    expect(await up([...there, flag, value])).toMatchObject(failure(2, flag));
  }
  await relay.stop();
  expect(await up(there)).toMatchObject(failure(3, new URL(relay.url).host));
});
