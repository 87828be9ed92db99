// Which calls a save tries again, and what it says of them.

import { history } from "../../probe/rig/probing.ts";
import {
  afterSaving,
  BUG,
  bulkQuote,
  bulkReservation,
  connect,
  expect,
  failing,
  post,
  rechecksOf,
  saying,
  startScripted,
  test,
  toolCall,
} from "../rig/index.ts";

test("the ticker gives each verdict with the difference", async ({ staple, stockroom }) => {
  const ports = ["--port", "0", "--ui-port", "0"];
  const flags = [...ports, "--no-probe", "--watch", stockroom.folder];
  const ticker = staple.start(["up", ...flags, "--", ...stockroom.command]);
  const [url] = await ticker.printed(/http:\S+\/mcp\b/);
  await (await connect(url)).callTool(bulkQuote);
  const red = await staple.row({ tool: "quote", outcome: "failed" });
  async function expectTicker(change: () => void, ...parts: string[]) {
    const from = ticker.stdout.length;
    change();
    for (const part of parts) await expect.poll(() => ticker.stdout.slice(from)).toContain(part);
  }
  const refusal = 'if (quantity > 11) throw new Error("Out of stock"); const discount';

  await expectTicker(() => stockroom.touch(), "prices.ts", "still failing");
  await expectTicker(
    () => stockroom.edit("prices.ts", "const discount", refusal),
    ...["now fails differently", BUG, "Out of stock"],
  );
  await expectTicker(
    () => stockroom.save("prices.ts", "export const totalCents = () => 5;"),
    ...["fixed", "5 cents"],
  );

  expect(await rechecksOf(staple, red, 3)).toMatchObject([
    { outcome: "failed", recheck: "still_failing", verdict: "still failing" },
    { outcome: "failed", recheck: "fails_differently", verdict: "now fails differently" },
    { outcome: "ok", recheck: "fixed", verdict: "fixed" },
  ]);
});

test("a call that is not read-only is replayed only once it is opted in", async ({
  staple,
  stockroom,
}) => {
  const node = await staple.up(stockroom.command, ["--watch", stockroom.folder]);
  await (await connect(node.mcp_url)).callTool(bulkReservation);
  const red = await staple.row({ tool: "reserve", outcome: "failed" });

  expect(await afterSaving(node, () => stockroom.fix())).toMatchObject({ replayed: 0, skipped: 1 });
  expect(stockroom.pids("reserve")).toHaveLength(1);

  expect(await staple.json(["keep", red.id, "--on-save"])).toEqual([
    { id: red.id, marks: ["replay_on_save"] },
  ]);
  const optedIn = await afterSaving(node, () => stockroom.touch());
  expect(optedIn).toMatchObject({ replayed: 1, skipped: 0 });
  expect(await rechecksOf(staple, red)).toMatchObject([{ recheck: "fixed" }]);

  const onceFixed = await afterSaving(node, () => stockroom.touch());
  expect(onceFixed).toMatchObject({ replayed: 0, skipped: 0 });
  expect(stockroom.pids("reserve")).toHaveLength(2);
});

test("read-only is what the server says after the save", async ({ staple, stockroom }) => {
  const node = await staple.up(stockroom.command, ["--watch", stockroom.folder]);
  const client = await connect(node.mcp_url);
  await client.listTools();
  await client.callTool(bulkQuote);
  await staple.row({ tool: "quote", outcome: "failed" });

  const save = await afterSaving(node, () =>
    stockroom.edit("tools.ts", "readOnlyHint: true", "readOnlyHint: false"),
  );

  expect(save).toMatchObject({ replayed: 0, skipped: 1, tools_changed: true });
  expect(stockroom.pids("quote")).toHaveLength(1);
});

test("a save replays the newest twenty distinct red calls, and counts the rest", async ({
  staple,
  stockroom,
}) => {
  const server = await startScripted({ find: failing("Not found"), list: saying("Empty") });
  const node = await staple.up(server.url, ["--watch", stockroom.folder]);
  const shelves = Array.from({ length: 22 }, (_, shelf) => shelf);
  for (const shelf of [...shelves, 21, 21]) {
    await post(node.mcp_url, toolCall(1, "find", { shelf }));
  }
  await staple.run(["call", "find", "shelf=99", "--on", server.url]);
  await post(node.mcp_url, toolCall(2, "list"));
  await staple.row({ tool: "list" });
  server.asked.length = 0;

  const save = await afterSaving(node, () => stockroom.touch());

  const replayed = server.asked.map((text) => JSON.parse(text).params.arguments.shelf);
  expect(replayed.sort((a, b) => a - b)).toEqual([...shelves.slice(3), 99]);
  expect(save).toMatchObject({ replayed: 20, skipped: 0, left_out: 3 });
});

test("a replay that worked settles a red call, unless it was edited", async ({
  staple,
  stockroom,
}) => {
  const server = await startScripted({ find: failing("Not found"), list: failing("No list") });
  const node = await staple.up(server.url, ["--watch", stockroom.folder]);
  await post(node.mcp_url, toolCall(1, "find"));
  await post(node.mcp_url, toolCall(2, "list"));
  const [find, list] = [await staple.row({ tool: "find" }), await staple.row({ tool: "list" })];
  server.answers = { find: saying("Found"), list: saying("Empty") };
  const { row: byHand } = await staple.replay(find.id);
  await staple.replay(list.id, "shelf:=1");

  const save = await afterSaving(node, () => stockroom.touch());

  expect(byHand).toMatchObject({ outcome: "ok", recheck: null });
  expect(save.replayed).toBe(1);
  expect(await rechecksOf(staple, list)).toMatchObject([{ recheck: "fixed" }]);
});

test("the probe runs again after a save", async ({ staple, stockroom }) => {
  const { url, line } = await stockroom.overHttp();
  const node = await staple.upProbing(url, ["--run", line], { cwd: stockroom.folder });
  await expect.poll(() => history(node)).toHaveLength(1);

  stockroom.addTool("count");

  await expect.poll(() => history(node)).toHaveLength(2);
  const [{ id }] = await history(node);
  const report = await (await node.api(`/api/v1/reports/${id}`)).json();
  expect(report.findings).toContainEqual(expect.objectContaining({ tool: "count", new: true }));
});
