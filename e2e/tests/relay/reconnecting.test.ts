// Either side may die, and the network between them too: the tunnel comes back on the same URL.

import {
  begin,
  byHand,
  connect,
  echo,
  echoStatus,
  expect,
  legacyCaller,
  Network,
  openTunnel,
  Puppet,
  relayBehindNginx,
  relayWithTls,
  test,
  textOf,
  toolCall,
  tunnelOf,
  untilLive,
} from "./rig/index.ts";

test("while the developer's side is dead, agents get 502 and a row; then it is back", async () => {
  const relay = await relayBehindNginx();
  const developer = relay.owner.developer();
  const { upstream, node, url } = await openTunnel(developer);

  await node.stop("SIGKILL");
  await untilLive(relay.owner, node, false);
  const refused = await echo(url);

  expect(refused.status).toBe(502);
  expect(refused.message).toMatchObject({
    id: 1,
    error: { message: expect.stringMatching(/tunnel/i) },
  });
  expect(await developer.row({ tool: "echo" })).toMatchObject({
    outcome: "failed",
    notes: [{ code: "tunnel_down", blame: "network" }],
  });
  expect(await tunnelOf(relay.owner, node)).toMatchObject({ mcp_url: null, tunnel_url: url });

  // The label is the relay's to remember, so another machine gets it too.
  const again = await relay.owner.developer().up(upstream.url);
  expect(again.mcp_url).toBe(url);
  expect(await echoStatus(url)).toBe(200);
});

test("a relay that was killed gets its tunnel back, with the same children behind it", async () => {
  const relay = await relayBehindNginx();
  const developer = relay.owner.developer();
  const node = await developer.up(new Puppet().command);
  const call = await legacyCaller(node.mcp_url);
  const pid = await textOf(call("pid"));
  await developer.row({ tool: "pid" });

  await relay.restart();
  await untilLive(relay.owner, node);

  expect(await textOf(call("pid", {}, 2))).toBe(pid);
  expect(await textOf(call("echo", { text: "Back" }, 3))).toBe("Back");
  await node.program.printed(/"tool":"echo"/);
  await developer.row({ tool: "echo" });
  expect((await developer.rows()).flatMap(({ tool }) => tool ?? [])).toEqual([
    "pid",
    "pid",
    "echo",
  ]);
  expect(node.program.stderr).toMatch(/lost[\s\S]*connected/i);
});

test("calls in flight end, on both sides, when the developer's side dies", async ({
  developer,
}) => {
  const { upstream, node, url } = await openTunnel(developer, byHand);
  const waiting = begin(url, { body: toolCall(1, "waiting") });
  await upstream.next();
  const streaming = begin(url, { body: toolCall(2, "streaming") });
  (await upstream.next()).stream();
  await streaming.headersArrive();

  await node.stop("SIGKILL");

  expect([await waiting.ended, waiting.status]).toEqual(["complete", 502]);
  expect(await streaming.ended).toBe("broken");
  for (const tool of ["waiting", "streaming"]) {
    expect(await developer.row({ tool })).toMatchObject({ outcome: "failed" });
  }
});

test.for(["drop", "fallSilent"] as const)(
  "after the network's connections %s, the tunnel is dialled anew",
  async (mishap) => {
    const relay = await relayWithTls();
    const network = await Network.to(relay);
    const env = { HTTPS_PROXY: network.url };
    const node = await relay.owner.developer().up(new Puppet().command, [], { env });
    const client = await connect(node.mcp_url);
    const before = await client.callTool({ name: "pid" });

    network[mishap]();
    await node.program.printed(/lost[\s\S]*connected/i, "stderr");

    expect(await client.callTool({ name: "pid" })).toEqual(before);
  },
);
