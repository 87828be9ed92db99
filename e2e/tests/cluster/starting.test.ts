// How a node joins a cluster, and what keeps others out.

import {
  clusterEnv,
  expect,
  initialize,
  Relay,
  Staple,
  send,
  startUpstream,
  test,
} from "./rig/index.ts";

const serve = (database: string, env: Record<string, string>) =>
  new Staple().run(["serve", "--public-url", "http://localhost:0", "--database", database], {
    env,
  });

test("nodes that start together on an empty database make one relay", async ({ postgres }) => {
  const options = { flags: ["--database", postgres.url], env: clusterEnv };

  const relays = await Promise.all(Array.from({ length: 5 }, () => Relay.start(options)));

  const { token } = await relays[0].owner.json<{ token: string }>("POST", "/tokens", { name: "a" });
  for (const relay of relays) {
    expect(await relay.as(token).json("GET", "/users")).toMatchObject({ users: [{ id: "owner" }] });
  }
});

test("a node with another key, or with no way in, says so and does not start", async ({
  postgres,
}) => {
  const first = await Relay.start({ flags: ["--database", postgres.url], env: clusterEnv });
  const { password } = new URL(postgres.url);

  const otherKey = await serve(postgres.url, { STAPLE_SECRET_KEY: "a key that no other node has" });
  const ownKeyFile = await serve(postgres.url, {});
  const wrongPassword = await serve(postgres.url.replace(password, `${password}0`), clusterEnv);
  const stopped = await first.stop();
  await postgres.order("stop");
  const noServer = await serve(postgres.url, clusterEnv);

  const aboutTheKey = { code: 2, stderr: expect.stringContaining("STAPLE_SECRET_KEY") };
  const aboutTheDatabase = { code: 2, stderr: expect.stringMatching(/database|PostgreSQL/) };
  const exits = [otherKey, ownKeyFile, wrongPassword, noServer];
  expect(exits).toMatchObject([aboutTheKey, aboutTheKey, aboutTheDatabase, aboutTheDatabase]);
  expect(JSON.stringify([...exits, stopped])).not.toContain(password);
});

test("the port for other nodes serves nobody else", async ({ cluster }) => {
  const upstream = await startUpstream();
  const { mcp_url } = await cluster.owner.developer().up(upstream.url);
  const [{ relay }] = await cluster.holderFirst();
  const { node_listen } = JSON.parse(relay.program.stdout.split("\n")[0]);
  const [tunnel, pages] = [new URL(mcp_url).host, new URL(relay.url).host];

  for (const token of [undefined, "a-guess", relay.owner.token, clusterEnv.STAPLE_SECRET_KEY]) {
    const bearer = token ? { authorization: `Bearer ${token}` } : {};
    const replies = await Promise.all([
      send(`http://${node_listen}/mcp`, {
        headers: { ...bearer, host: tunnel },
        body: initialize("a"),
      }),
      send(`http://${node_listen}/api/v1/sessions`, { headers: { ...bearer, host: pages } }),
    ]);
    expect(replies.map((reply) => reply.status)).toEqual([401, 401]);
  }
  expect(upstream.received).toEqual([]);
});
