// Recording never holds traffic up, and whatever it loses, it says so.

import { randomBytes } from "node:crypto";
import {
  begin,
  byHand,
  digest,
  eventsOf,
  expect,
  lockStore,
  messagesGoing,
  migrateStore,
  noteCodes,
  nothingPending,
  post,
  type Row,
  shell,
  startUpstream,
  test,
  toolCall,
  toolResult,
} from "../rig/index.ts";

const bulkyCall = (id: number, bytes: number) =>
  toolCall(id, "upload", { data: randomBytes(bytes / 2).toString("hex") });

const droppedIn = (rows: Row[]) => rows.reduce((sum, row) => sum + (row.dropped ?? 0), 0);

test.for(["SIGINT", "SIGTERM"] as const)(
  "a stop by %s loses nothing",
  async (signal, { staple }) => {
    const node = await staple.up((await startUpstream()).url, ["--quiet"]);
    const calls = Array.from({ length: 100 }, (_, id) => toolCall(id, "echo"));
    await Promise.all(calls.map((call) => post(node.mcp_url, call)));

    expect(await node.stop(signal)).toMatchObject({ code: 0, stderr: "" });

    expect(await staple.rows()).toMatchObject(calls.map(() => ({ tool: "echo", outcome: "ok" })));
  },
);

test("a `staple stdio` that is over at once loses nothing", async ({ staple }) => {
  const input = `${toolCall(1, "echo")}\n`;
  // It reads to the end of its input: an exit before that would be a row of its own.
  const server = shell('while read -r call; do echo "$1"; done', toolResult(1));
  // The server's exit races with the opening of the store, so one run would prove little.
  const runs = Array.from({ length: 20 }, () => ({ tool: "echo", outcome: "ok" }));

  for (const _ of runs) await staple.run(["stdio", "--", ...server], { input });

  expect(await staple.rows()).toMatchObject(runs);
});

test("after kill -9, the call in flight is failed and not pending", async ({ staple }) => {
  const node = await staple.up((await startUpstream(byHand)).url);
  begin(node.mcp_url, { body: toolCall(1, "slow") });
  await staple.row({ tool: "slow", outcome: "pending" });

  await node.stop("SIGKILL");

  const rows = await staple.rows();
  expect(rows).toSatisfy(nothingPending);
  expect(rows[0]).toMatchObject({ tool: "slow", outcome: "failed" });
  expect(await staple.sessions()).toMatchObject([{ live: false }]);
});

test("a node that runs on sees another's kill -9 by itself", async ({ staple }) => {
  const watcher = await staple.up((await startUpstream()).url);
  const victim = await staple.up((await startUpstream(byHand)).url);
  begin(victim.mcp_url, { body: toolCall(1, "slow") });
  const { id } = await staple.row({ tool: "slow", outcome: "pending" }, victim.session);

  await victim.stop("SIGKILL");

  const detail = async () => (await watcher.api(`/api/v1/attempts/${id}`)).json();
  await expect.poll(detail).toMatchObject({ attempt: { outcome: "failed" } });
});

test("with the buffer full, traffic flows and DROP rows count exactly", async ({ staple }) => {
  const env = { STAPLE_BUFFER_MIB: "1" };
  const node = await staple.up((await startUpstream()).url, [], { env });
  const unlock = lockStore(staple);
  const calls = 60;

  for (let id = 0; id < calls; id++) {
    expect((await post(node.mcp_url, bulkyCall(id, 50_000))).text).toBe(toolResult(id));
  }
  unlock();

  await node.stop();
  const rows = await staple.rows();
  const stored = (await eventsOf(staple)).filter((event) => event.kind === "message");
  expect(stored.length + droppedIn(rows)).toBe(2 * calls);
  expect(rows.find((row) => row.dropped)).toMatchObject({
    text: "Too busy to record some events",
    glyph: "DROP",
  });
  expect(rows).toSatisfy(nothingPending);
});

test("a lock that outlasts Staple's patience is told, and loses nothing", async ({ staple }) => {
  const node = await staple.up((await startUpstream()).url);
  const unlock = lockStore(staple);
  await post(node.mcp_url, toolCall(1, "early"));
  await node.program.printed(/Traffic flows on/, "stderr");
  await post(node.mcp_url, toolCall(2, "late"));

  unlock();

  await node.stop();
  expect(await staple.rows()).toMatchObject([
    { tool: "early", outcome: "ok" },
    { tool: "late", outcome: "ok" },
  ]);
});

test("a stop while the store is locked says how much it lost", async ({ staple }) => {
  const node = await staple.up((await startUpstream()).url);
  lockStore(staple);
  await post(node.mcp_url, toolCall(1, "echo"));

  expect((await node.stop()).stderr).toContain("not recorded: 2.");
});

test("a message past the limit is forwarded whole, and recorded cut", async ({ staple }) => {
  const upstream = await startUpstream();
  const node = await staple.up(upstream.url, [], { env: { STAPLE_MAX_MESSAGE_MIB: "1" } });
  const call = bulkyCall(1, 3 << 19);

  await post(node.mcp_url, call);

  await node.stop();
  expect(digest((await upstream.next()).body)).toBe(digest(call));
  const events = await eventsOf(staple);
  expect(events[0].cut).toBe(true);
  expect(messagesGoing("to_server", events).map(digest)).toEqual([digest(call.slice(0, 1 << 20))]);
  const rows = await staple.rows();
  expect(rows.map(noteCodes)).toEqual([["recorded_cut"]]);
  expect((await staple.run(["replay", rows[0].id])).code).toBe(2);
  expect(upstream.received).toHaveLength(1);
});

test("a node whose store was migrated keeps forwarding, and says what it lost", async ({
  staple,
}) => {
  const node = await staple.up((await startUpstream()).url);
  migrateStore(staple);

  await post(node.mcp_url, toolCall(1, "echo"));
  await node.program.printed(/newer.*Recording has stopped/, "stderr");

  expect((await post(node.mcp_url, toolCall(2, "echo"))).text).toBe(toolResult(2));
  expect((await node.stop()).stderr).toContain("not recorded: 4.");
});

test("past the store's limit the oldest rows go, and the timeline says so", async ({ staple }) => {
  const upstream = await startUpstream();
  const first = await staple.up(upstream.url, ["--quiet"]);
  await post(first.mcp_url, toolCall(0, "oldest"));
  for (let id = 1; id <= 20; id++) await post(first.mcp_url, bulkyCall(id, 300_000));
  await post(first.mcp_url, toolCall(21, "newest"));
  await first.stop();

  await staple.up(upstream.url, [], { env: { STAPLE_MAX_STORE_MIB: "2" } });

  const rows = await staple.rowsWhen((rows) => rows.length < 16);
  expect(rows[0].text).toContain("Older rows were removed");
  expect(rows.map((row) => row.tool)).not.toContain("oldest");
  expect(rows.at(-1)).toMatchObject({ tool: "newest", outcome: "ok" });
});
