// A tunnel's label stays until its user rotates or revokes it, and one `up` holds it at a time.

import { startGuarded } from "../../servers/guarded/guarded.ts";
import {
  begin,
  byHand,
  echoStatus,
  expect,
  openTunnel,
  startUpstream,
  type Tunnel,
  test,
  tunnelOf,
} from "./rig/index.ts";

const named = ["--name", "shop"];

test("rotating gives a running tunnel a new URL, and the old one is gone", async ({
  relay,
  developer,
}) => {
  const { node, url } = await openTunnel(developer, undefined, named);
  expect(await echoStatus(url)).toBe(200);

  const { code, stdout } = await developer.run(["tunnels", "rotate", "shop"]);

  const rotated = `${(await tunnelOf(relay.owner, node)).tunnel_url}`;
  expect([code, stdout.includes(rotated), rotated === url]).toEqual([0, true, false]);
  expect(await echoStatus(url)).toBe(404);
  await expect.poll(() => node.program.stderr).toContain(rotated);
  expect(await echoStatus(rotated)).toBe(200);
});

test("a label alone reaches a server only if a sign-in or an agent token guards it", async ({
  developer,
}) => {
  const byLabel = (url: string) => new URL("/mcp", url).href;
  const open = await openTunnel(developer, undefined, named);
  const withToken = await openTunnel(developer, undefined, ["--agent-token", "for-agents"]);
  const withSignIn = await developer.upProbing((await startGuarded()).url);

  expect([await echoStatus(open.url), await echoStatus(byLabel(open.url))]).toEqual([200, 404]);
  expect(open.upstream.paths()).toEqual(["/mcp"]);
  for (const url of [withToken.url, withSignIn.mcp_url]) expect(url).toBe(byLabel(url));

  const [{ tunnel_url }] = await developer.json<Tunnel>(["tunnels", "rotate", "shop"]);
  const oldSecret = new URL(new URL(open.url).pathname, `${tunnel_url}`).href;
  await expect.poll(() => echoStatus(`${tunnel_url}`)).toBe(200);
  expect(await echoStatus(oldSecret)).toBe(404);
});

test("revoking ends the tunnel and its streams, and the next one has a new URL", async ({
  developer,
}) => {
  const { upstream, node, url } = await openTunnel(developer, byHand, named);
  const stream = begin(url);
  (await upstream.next()).stream();
  await stream.headersArrive();

  expect((await developer.run(["tunnels", "revoke", "shop"])).code).toBe(0);

  expect(await node.program.exited).toMatchObject({
    code: 3,
    stderr: expect.stringMatching(/revoked/),
  });
  await stream.ended;
  expect(await echoStatus(url)).toBe(404);
  expect(await developer.json<Tunnel>(["tunnels"])).toMatchObject([{ tunnel_url: null }]);
  expect((await developer.up(upstream.url, named)).mcp_url).not.toBe(url);
  expect(await echoStatus(url)).toBe(404);
});

test("a second `up` of the same name takes the tunnel over, whatever its target", async ({
  relay,
  developer,
}) => {
  const first = await openTunnel(developer, undefined, named);

  const second = await openTunnel(relay.owner.developer(), undefined, named);

  expect(second.url).toBe(first.url);
  expect(await first.node.program.exited).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(/over/),
  });
  expect(await echoStatus(second.url)).toBe(200);
  expect([first.upstream.paths(), second.upstream.paths()]).toEqual([[], ["/mcp"]]);
});

test("another user's tunnel of the same name and target is another tunnel", async ({
  relay,
  developer,
}) => {
  const upstream = await startUpstream();
  const others = (await relay.addUser("ann")).developer();
  const nodes = [await developer.up(upstream.url, named), await others.up(upstream.url, named)];

  await others.run(["tunnels", "revoke", "shop"]);

  expect(await Promise.all(nodes.map(({ mcp_url }) => echoStatus(mcp_url)))).toEqual([200, 404]);
});

test("deleting the instance takes its tunnel and its catalog entry along", async ({
  relay,
  developer,
}) => {
  const { node, url } = await openTunnel(developer);
  const { server } = await tunnelOf(relay.owner, node);
  expect(server.kind).toBe("tunnel");

  await relay.owner.json("DELETE", `/mcps/${node.mcp_id}`);

  expect((await node.program.exited).code).toBe(3);
  expect(await echoStatus(url)).toBe(404);
  expect(await relay.owner.json("GET", "/servers")).toEqual({ servers: [] });
});
