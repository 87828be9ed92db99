// What an operator relies on: the flags, TLS, health, metrics, logs and a graceful stop.

import { X509Certificate } from "node:crypto";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { connect } from "node:tls";
import {
  begin,
  byHand,
  Certificate,
  echo,
  echoStatus,
  expect,
  labelOf,
  openTunnel,
  PASSWORD,
  parseJsonLines,
  RELAY_HOST,
  Relay,
  relayWithTls,
  send,
  statusOf,
  test,
  toolCall,
  toolResult,
  untilLive,
} from "./rig/index.ts";

test("a public URL or TLS files that cannot work are refused at the start", async ({ staple }) => {
  const { file, keyFile } = new Certificate();
  const strangersKey = new Certificate().keyFile;
  const https = ["--public-url", `https://${RELAY_HOST}`];

  for (const [flags, words] of [
    [["--public-url", "http://relay.example"], "https"],
    [["--public-url", "https://127.0.0.1"], "name"],
    [["--public-url", `https://${RELAY_HOST}/staple`], "path"],
    [[...https, "--tls-cert", file], "--tls-key"],
    [[...https, "--tls-cert", `${file}.missing`, "--tls-key", keyFile], `${file}.missing`],
    [[...https, "--tls-cert", file, "--tls-key", strangersKey], "key"],
  ] as const) {
    const exit = await staple.run(["serve", "--listen", "127.0.0.1:0", ...flags]);
    expect(exit, flags.join(" ")).toMatchObject({
      code: 2,
      stderr: expect.stringContaining(words),
    });
  }
});

test("TLS comes from files, which are read again once they are renewed", async () => {
  const certificate = new Certificate();
  const relay = await relayWithTls({ certificate });
  const { upstream, url } = await openTunnel(relay.owner.developer());
  const onDisk = () => new X509Certificate(readFileSync(certificate.file)).serialNumber;
  async function served() {
    const socket = connect(Number(new URL(url).port), RELAY_HOST);
    await once(socket, "secureConnect");
    const { serialNumber } = socket.getPeerCertificate();
    socket.destroy();
    return serialNumber;
  }
  expect(await served()).toBe(onDisk());

  certificate.renew();

  await expect.poll(served).toBe(onDisk());
  expect((await fetch(url)).status).toBe(202);
  expect((await upstream.next()).request.headers["x-forwarded-proto"]).toBe("https");
});

test("health and readiness answer a balancer, which has no token and no name", async ({
  relay,
}) => {
  for (const origin of [relay.url, `http://${relay.listen}`]) {
    expect(await send(`${origin}/healthz`)).toMatchObject({ status: 200, text: "ok" });
    expect(await statusOf(origin, "/readyz")).toBe(200);
  }
});

test("metrics count tunnels and calls, for administrators alone", async ({ relay, developer }) => {
  const { node, url } = await openTunnel(developer);
  async function metrics() {
    const text = await (await relay.owner.call("GET", "/metrics")).text();
    const samples = text.matchAll(/^(staple_\S+) (\S+)$/gm);
    return Object.fromEntries(Array.from(samples, ([, name, value]) => [name, Number(value)]));
  }

  await Promise.all([echo(url), echo(url), statusOf(url, "/admin")]);

  await expect.poll(metrics).toMatchObject({
    staple_tunnels: 1,
    'staple_agent_requests_total{status="2xx"}': 2,
    'staple_agent_requests_total{status="4xx"}': 1,
    'staple_agent_response_seconds_bucket{le="+Inf"}': 3,
    staple_events_stored_total: expect.toSatisfy((count) => count >= 4),
    staple_events_dropped_total: 0,
    staple_buffer_bytes: 0,
  });
  await node.stop();
  await expect.poll(metrics).toMatchObject({ staple_tunnels: 0 });
  expect(await relay.nobody.status("GET", "/metrics")).toBe(401);
  expect(await (await relay.addUser("ann")).status("GET", "/metrics")).toBe(403);
});

test("the log is JSON lines that tell what happened, and hold no secret", async () => {
  const relay = await Relay.start({ flags: ["--log-format", "json"] });
  const ann = await relay.addUser("ann");
  const { node, url } = await openTunnel(ann.developer());
  await echo(url);
  await relay.nobody.status("POST", "/auth/sign-in", { name: "ann", password: `${PASSWORD}!` });
  await node.stop();
  await relay.program.printed(/tunnel closed/, "stderr");
  await relay.owner.json("DELETE", `/users/${ann.id}`);

  const { stderr } = await relay.stop();

  const lines = parseJsonLines<{ time: string; level: string; message: string }>(stderr);
  expect(lines.filter(({ time, level }) => !level || Number.isNaN(Date.parse(time)))).toEqual([]);
  expect(lines.map(({ message }) => message)).toEqual(
    expect.arrayContaining(["tunnel opened", "sign-in failed", "tunnel closed", "user removed"]),
  );
  const secrets = [labelOf(url), ann.token, relay.owner.token, PASSWORD];
  expect(secrets.filter((secret) => stderr.includes(secret))).toEqual([]);
});

test("a stopping relay finishes its calls and stores them, and its tunnel returns", async () => {
  const relay = await Relay.start({ env: { STAPLE_DRAIN_SECONDS: "100" } });
  const developer = relay.owner.developer();
  const { upstream, node, url } = await openTunnel(developer, byHand);
  const reply = echo(url);
  const exchange = await upstream.next();

  const exit = relay.stop("SIGTERM");
  await expect.poll(() => statusOf(relay.url, "/readyz")).toBe(503);
  exchange.answer(toolResult(1));

  expect((await reply).text).toBe(toolResult(1));
  expect((await exit).code).toBe(0);
  await relay.restart();
  expect(await developer.rows()).toMatchObject([{ tool: "echo", outcome: "ok" }]);
  await untilLive(relay.owner, node);
  const again = echoStatus(url);
  (await upstream.next()).answer(toolResult(1));
  expect(await again).toBe(200);
});

test("a call that never ends does not keep a relay from stopping", async () => {
  const relay = await Relay.start({ env: { STAPLE_DRAIN_SECONDS: "1" } });
  const developer = relay.owner.developer();
  const { upstream, url } = await openTunnel(developer, byHand);
  const reply = begin(url, { body: toolCall(1, "endless") });
  await upstream.next();

  expect((await relay.stop("SIGTERM")).code).toBe(0);

  await reply.ended;
  await relay.restart();
  expect(await developer.rows()).toMatchObject([
    { tool: "endless", outcome: expect.not.stringMatching("pending") },
  ]);
});
