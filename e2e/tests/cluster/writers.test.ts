// Readers and retention keep up with several nodes that write one session on PostgreSQL.

import { existsSync } from "node:fs";
import {
  bulk,
  callTool,
  clusterEnv,
  databaseFile,
  expect,
  Follower,
  Load,
  type Postgres,
  pageAfter,
  readerAt,
  rowsOf,
  Staple,
  startUpstream,
  test,
  unrecorded,
} from "./rig/index.ts";

/** Three `staple up` for one server: unlike a tunnel's calls, these are recorded where they arrive. */
async function startWriters(postgres: Postgres, settings: Record<string, string> = {}) {
  const env = { ...clusterEnv, STAPLE_DATABASE: postgres.url, ...settings };
  const { url } = await startUpstream();
  const staple = new Staple(undefined, env);
  const up = () => staple.up(url, ["--quiet"]);
  const nodes = [await up(), ...(await Promise.all([up(), up()]))];
  const [{ session }] = nodes;
  expect(nodes.map((node) => node.session)).toEqual([session, session, session]);
  expect(existsSync(databaseFile(staple)), "a SQLite database").toBe(false);
  return {
    session,
    agents: nodes.map((node) => ({ url: node.mcp_url })),
    readers: nodes.map(readerAt),
  };
}

test("neither paging nor the feed misses a row, from whichever node", async ({ postgres }) => {
  const { session, agents, readers } = await startWriters(postgres);
  const steady = await Follower.open(readers[0], session);
  const restless = await Follower.open(readers[1], session);
  const paged: (string | null)[] = [];
  let [turn, seq] = [0, 0];
  const readOn = async () => {
    const reader = readers[turn++ % readers.length];
    const { attempts } = await pageAfter(reader, session, seq, "limit=50");
    paged.push(...attempts.map((row) => row.tool));
    seq = attempts.at(-1)?.seq ?? seq;
    await restless.moveTo(reader);
    return paged.length;
  };

  const load = new Load([...agents, ...agents, ...agents]);
  await expect.poll(readOn, { interval: 10 }).toBeGreaterThan(600);
  await load.stop();

  const all = load.answered.toSorted();
  expect(load.failed).toEqual([]);
  await expect.poll(readOn).toBe(all.length);
  expect(paged.toSorted()).toEqual(all);
  await expect.poll(() => steady.tools.toSorted()).toEqual(all);
  await expect.poll(() => restless.tools.toSorted()).toEqual(all);
});

test("retention takes the oldest rows and no more, while the writers go on", async ({
  postgres,
}) => {
  const { session, agents, readers } = await startWriters(postgres, { STAPLE_MAX_STORE_MIB: "8" });
  const [reader] = readers;
  await callTool(agents[0].url, "oldest");
  await expect.poll(() => unrecorded(reader, session, ["oldest"])).toEqual([]);

  const load = new Load(agents.map((agent) => ({ ...agent, args: () => bulk(50_000) })));
  const firstRow = async () => (await pageAfter(reader, session, 0, "limit=1")).attempts[0].text;
  await expect.poll(firstRow).toContain("Older rows were removed");
  const sinceTrimming = load.fromNowOn();
  await load.answers(10);
  await load.stop();

  expect(load.failed).toEqual([]);
  const newest = load.answered.filter(sinceTrimming).slice(-10);
  await expect.poll(() => unrecorded(reader, session, newest)).toEqual([]);
  const rows = await rowsOf(reader, session);
  expect(rows.filter((row) => row.dropped || row.tool === "oldest")).toEqual([]);
  // 8 MiB hold about 300 of these calls.
  expect(rows.length).toBeGreaterThan(50);
});
