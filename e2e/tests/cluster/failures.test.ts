// Nodes and the database come and go under load, and the timeline accounts for every answered call.

import {
  type AtNode,
  bulk,
  Cluster,
  callTool,
  eventsOf,
  expect,
  Follower,
  greenTools,
  Load,
  nothingPending,
  rowsOf,
  startUpstream,
  test,
  unrecorded,
  waitFor,
} from "./rig/index.ts";

/** After this long without a heartbeat a node counts as dead, so an outage has to outlast it. */
const LEASE_MS = 6_000;

const agentAtEach = (nodes: AtNode[], url: string) =>
  nodes.map(({ steering }) => ({ url, headers: steering }));

const statusAtEach = (nodes: AtNode[], path: string) =>
  Promise.all(nodes.map((node) => node.status("GET", path)));

test("after a node's kill -9 and then the database's crash, the rest record all", async ({
  cluster,
  postgres,
}) => {
  const upstream = await startUpstream();
  const { mcp_url, session } = await cluster.owner.developer().up(upstream.url, ["--quiet"]);
  const [victim, ...survivors] = await cluster.holderFirst();
  const page = await Follower.open(survivors[0], session);
  const load = new Load([...agentAtEach(survivors, mcp_url), { url: mcp_url }]);
  await load.answers(20);
  await expect.poll(() => page.tools.length).toBeGreaterThanOrEqual(20);
  const storedByVictim = page.tools;

  await victim.relay.stop("SIGKILL");
  const bySurvivors = load.fromNowOn();
  await cluster.holderFirst(survivors);
  for (const { steering } of survivors) {
    await expect.poll(() => callTool(mcp_url, "back", steering)).toBe(200);
  }

  const sinceBack = load.fromNowOn();
  await postgres.order("crash");
  const lapsed = Date.now() + LEASE_MS;
  await expect.poll(() => statusAtEach(survivors, "/readyz")).toEqual([503, 503]);
  expect(await statusAtEach(survivors, "/healthz")).toEqual([200, 200]);
  await waitFor("every lease to lapse", () => Date.now() > lapsed);
  await load.answers(50);
  await postgres.order("start");
  await expect.poll(() => statusAtEach(survivors, "/readyz")).toEqual([200, 200]);
  await load.answers(50);
  await load.stop();

  expect(load.failed.filter(sinceBack)).toEqual([]);
  const due = [...storedByVictim, ...load.answered.filter(bySurvivors)];
  await expect.poll(() => unrecorded(survivors[1], session, due)).toEqual([]);
  await expect.poll(() => rowsOf(survivors[1], session)).toSatisfy(nothingPending);
  const calls = greenTools(await rowsOf(survivors[1], session)).filter((tool) => tool !== "back");
  expect(new Set(calls).size, "calls that were recorded once").toBe(calls.length);
  // A page opens its feed again if the outage ended it.
  await page.moveTo(survivors[0]);
  await expect.poll(() => due.filter((tool) => !page.tools.includes(tool))).toEqual([]);
});

test("what the buffer cannot hold while the database is away is counted", async ({ postgres }) => {
  const cluster = await Cluster.start(postgres, { env: { STAPLE_BUFFER_MIB: "1" } });
  const developer = cluster.owner.developer();
  const { mcp_url, session } = await developer.up((await startUpstream()).url, ["--quiet"]);
  const { nodes } = cluster;
  const rounds = 20;
  const callAtEach = async () => {
    for (const { steering } of nodes) {
      expect(await callTool(mcp_url, "upload", steering, bulk(50_000))).toBe(200);
    }
  };
  await callAtEach();

  await postgres.order("stop");
  for (let round = 1; round < rounds; round++) await callAtEach();
  await postgres.order("start");

  await expect.poll(() => statusAtEach(nodes, "/readyz")).toEqual([200, 200, 200]);
  const counted = async () =>
    (await rowsOf(cluster.owner, session)).reduce((sum, row) => sum + (row.dropped ?? 0), 0);
  const recorded = async () =>
    (await eventsOf(developer, session)).filter((event) => event.kind === "message").length;
  const halves = 2 * rounds * nodes.length;
  await expect.poll(async () => (await recorded()) + (await counted())).toBe(halves);
  expect(await counted()).toBeGreaterThan(0);
});

test("nodes are restarted one by one, and no answered call goes unrecorded", async ({
  cluster,
}) => {
  const upstream = await startUpstream();
  const { mcp_url, session } = await cluster.owner.developer().up(upstream.url, ["--quiet"]);
  const load = new Load([{ url: mcp_url }, { url: mcp_url }]);

  for (const { relay } of await cluster.holderFirst()) {
    await load.answers(10);
    expect((await relay.stop()).code).toBe(0);
    await load.answers(10);
    await relay.restart();
  }
  await load.stop();

  await expect.poll(() => unrecorded(cluster.owner, session, load.answered)).toEqual([]);
});
