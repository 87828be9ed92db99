// A wall clock that jumps changes the times that rows show, and nothing else.

import {
  byHand,
  Clock,
  expect,
  exportOf,
  post,
  type Row,
  startUpstream,
  test,
  toolCall,
  toolResult,
} from "./rig/index.ts";

const DAY_SECONDS = 86_400;
const DAY_MS = DAY_SECONDS * 1_000;

const essence = ({ tool, outcome, latency_ms, time }: Row) => ({ tool, outcome, latency_ms, time });

test.for([400, -400])("a jump of %i days in mid-call", async (days, { staple }) => {
  const [clock, upstream] = [new Clock(), await startUpstream(byHand)];
  const node = await staple.up(upstream.url, ["--quiet"], { env: clock.env });
  const across = post(node.mcp_url, toolCall(1, "across"));
  const held = await upstream.next();
  await staple.row({ tool: "across", outcome: "pending" });

  clock.setAhead(days * DAY_SECONDS);
  const after = post(node.mcp_url, toolCall(2, "after"));
  (await upstream.next()).answer(toolResult(2));
  await staple.row({ tool: "after" });
  expect(await staple.sessions()).toMatchObject([{ live: true }]);
  held.answer(toolResult(1));

  await Promise.all([across, after]);
  expect((await node.api("/api/v1/sessions")).status).toBe(200);
  expect(await node.stop()).toMatchObject({ code: 0, stderr: "" });
  const rows = await staple.rows();
  expect(rows).toMatchObject([
    { tool: "across", outcome: "ok", notes: [] },
    { tool: "after", outcome: "ok", notes: [] },
  ]);
  expect(Math.round((Date.parse(rows[1].time) - Date.parse(rows[0].time)) / DAY_MS)).toBe(days);
  expect(rows[0].latency_ms).toBeGreaterThan(0);
  expect(rows[0].latency_ms).toBeLessThan(DAY_MS);

  const imported = await staple.run(["import", "-", "--json"], { input: await exportOf(staple) });
  const copy = await staple.rows(JSON.parse(imported.stdout).id);
  expect(copy.map(essence)).toEqual(rows.map(essence));
});

test("after the clock is set back, the default session is still the last written", async ({
  staple,
}) => {
  const clock = new Clock();
  for (const tool of ["earlier", "later"]) {
    const node = await staple.up((await startUpstream()).url, ["--quiet"], { env: clock.env });
    await post(node.mcp_url, toolCall(1, tool));
    await node.stop();
    clock.setAhead(-DAY_SECONDS);
  }

  const { stdout } = await staple.run(["log", "--json"], { env: clock.env });
  expect(JSON.parse(stdout)).toMatchObject({ tool: "later" });
});
