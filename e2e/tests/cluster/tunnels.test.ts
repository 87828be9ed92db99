// A tunnel is held by one node, and works and obeys from every other.

import {
  type AtNode,
  byHand,
  callTool,
  deliver,
  expect,
  Follower,
  type Row,
  sse,
  startUpstream,
  test,
  toolCall,
  toolResult,
  tunnelsAt,
} from "./rig/index.ts";

/** The status that the same call draws at each node. */
const callAtEach = (nodes: AtNode[], url: string) =>
  Promise.all(nodes.map((node) => callTool(url, "echo", node.steering)));

test("a call at one node goes through a tunnel at another, live on a third", async ({
  cluster,
}) => {
  const upstream = await startUpstream(byHand);
  const tunnel = await cluster.owner.developer().up(upstream.url);
  const [, entrance, watcher] = await cluster.holderFirst();
  const page = await Follower.open(watcher, tunnel.session);
  const outcomes = () => [...page.rows.values()].map((row) => `${row.tool} ${row.outcome}`);
  const headers = { ...entrance.steering, authorization: "Bearer of-the-agent", a_b: "kept" };

  const reply = deliver(tunnel.mcp_url, toolCall(1, "first"), headers);
  const exchange = await upstream.next();
  await expect.poll(outcomes).toEqual(["first pending"]);
  exchange.answer(toolResult(1));

  expect(await (await reply).text()).toBe(toolResult(1));
  await expect.poll(outcomes).toEqual(["first ok"]);
  await tunnel.program.printed(/"tool":"first"/);
  expect(exchange.request.headers).toMatchObject(headers);
  expect(Object.keys(exchange.request.headers).join()).not.toContain("staple");

  // The hop between the nodes neither holds a stream back nor hides a hang-up.
  const agent = new AbortController();
  const streamed = deliver(tunnel.mcp_url, toolCall(2, "second"), headers, agent.signal);
  const unfinished = await upstream.next();
  unfinished.stream().write(sse("{}"));
  expect((await (await streamed).body?.getReader().read())?.done).toBe(false);
  agent.abort();
  await expect.poll(() => unfinished.abandoned).toBe(true);
});

test("a replay, a filter and a new URL that are asked of another node reach it", async ({
  cluster,
}) => {
  const upstream = await startUpstream();
  const developer = cluster.owner.developer();
  const { mcp_url, mcp_id } = await developer.up(upstream.url);
  const [, second, third] = await cluster.holderFirst();
  const { nodes } = cluster;
  expect(await callAtEach(nodes, mcp_url)).toEqual([200, 200, 200]);

  const { id } = await developer.row({ tool: "echo" });
  const replay = await third.json<Row>("POST", `/attempts/${id}/replay`, {});
  expect(replay).toMatchObject({ outcome: "ok", replay_of: id });

  await second.json("PATCH", `/mcps/${mcp_id}`, { tools_filter: ["another"] });
  const callsThatGetThrough = async () => {
    const before = upstream.received.length;
    await callAtEach(nodes, mcp_url);
    return upstream.received.length - before;
  };
  await expect.poll(callsThatGetThrough).toBe(0);
  await third.json("PATCH", `/mcps/${mcp_id}`, { tools_filter: ["echo"] });
  await expect.poll(callsThatGetThrough).toBe(3);

  const rotated = await second.json<{ tunnel_url: string }>(
    "POST",
    `/mcps/${mcp_id}/tunnel/rotate`,
  );
  await expect.poll(() => callAtEach(nodes, rotated.tunnel_url)).toEqual([200, 200, 200]);
  await expect.poll(() => callAtEach(nodes, mcp_url)).toEqual([404, 404, 404]);
});

test("removing a user at one node cuts their tunnel and feed at the others", async ({
  cluster,
}) => {
  const user = await cluster.owner.relay.addUser("leaver");
  const tunnel = await user.developer().up((await startUpstream()).url);
  const [holder, watcher, remover] = await cluster.holderFirst();
  const { nodes } = cluster;
  const askWhoAtEach = () => Promise.all(nodes.map((at) => at.as(user.token).status("GET", "/me")));
  const page = await Follower.open(watcher.as(user.token), tunnel.session);
  expect(await askWhoAtEach()).toEqual([200, 200, 200]);
  expect(await callAtEach(nodes, tunnel.mcp_url)).toEqual([200, 200, 200]);
  await expect.poll(() => page.tools).toHaveLength(3);

  await remover.json("DELETE", `/users/${user.id}`);

  await page.ended;
  expect((await tunnel.program.exited).code).toBe(3);
  await expect.poll(() => tunnelsAt(holder)).toBe(0);
  await expect.poll(askWhoAtEach).toEqual([401, 401, 401]);
  await expect.poll(() => callAtEach(nodes, tunnel.mcp_url)).toEqual([404, 404, 404]);
});
