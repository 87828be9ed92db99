// What a user has made survives a deletion beside it, an export, and another change at the same time.

import { once } from "node:events";
import { rmSync } from "node:fs";
import { history, rerun } from "../probe/rig/probing.ts";
import {
  ask,
  change,
  expect,
  exportOf,
  mcps,
  post,
  serve,
  startBank,
  startUpstream,
  test,
  toolCall,
} from "./rig/index.ts";

test("deleting a session leaves its server's probe history", async ({ staple }) => {
  const node = await staple.up((await startBank()).url);
  const report = await rerun(node, { gentle: true });

  expect((await ask(node, "DELETE", `/sessions/${node.session}`)).status).toBe(204);

  expect(await history(node)).toMatchObject([{ id: report.id }]);
  expect(await rerun(node, { gentle: true })).toMatchObject({ previous: report.id });
});

test("an export and an import keep the marks on rows", async ({ staple }) => {
  const node = await staple.up((await startUpstream()).url);
  for (const tool of ["plain", "kept", "both"]) await post(node.mcp_url, toolCall(1, tool));
  const [, kept, both] = await staple.rowsWhen((rows) => rows[2]?.outcome === "ok");
  await staple.json(["keep", kept.id, both.id]);
  await staple.json(["keep", both.id, "--on-save"]);
  await node.stop();

  await staple.run(["import", "-"], { input: await exportOf(staple) });

  const imported = await staple.rows();
  expect(imported[0].id).not.toContain(node.session);
  const marks = await Promise.all(imported.map(async ({ id }) => (await staple.show(id)).marks));
  expect(marks).toEqual([[], ["kept"], ["kept", "replay_on_save"]]);
});

test.for(["jsonl", "har", "test"])(
  "an export as %s is whole or fails, though its session is deleted meanwhile",
  async (format, { staple }) => {
    const node = await staple.up((await startUpstream()).url, ["--quiet"]);
    const calls = 600;
    for (let id = 0; id < calls; id++) {
      await post(node.mcp_url, toolCall(id, `call_${id}`, { text: "a".repeat(4_000) }));
    }
    await node.stop();

    // The export stands still while nobody reads it.
    const exporting = staple.start(["export", "--format", format]);
    await once(exporting.child.stdout, "data");
    exporting.child.stdout.pause();
    await staple.run(["sessions", "delete", node.session]);
    exporting.child.stdout.resume();

    const { code, stdout, stderr } = await exporting.exited;
    const written = new Set(stdout.match(/call_\d+/g)).size;
    expect(code === 0 ? written : stderr).toEqual(
      code === 0 ? calls : expect.stringMatching(/removed/),
    );
  },
);

test("a running Staple whose data folder is deleted says so, and goes on recording", async ({
  staple,
}) => {
  const node = await staple.up((await startUpstream()).url);
  await change(node, node.mcp_id, { tools_excluded: ["refund"] });
  await post(node.mcp_url, toolCall(1, "before"));
  await staple.row({ tool: "before" });

  rmSync(staple.home, { recursive: true });
  await post(node.mcp_url, toolCall(1, "after"));
  await node.program.printed(/data folder/, "stderr");

  expect((await post(node.mcp_url, toolCall(1, "refund"))).message).toHaveProperty("error");
  await node.stop();
  expect((await staple.rows()).flatMap(({ tool }) => tool ?? [])).toEqual(["after", "refund"]);
});

test("of two changes to one MCP at the same time, neither is lost", async ({ staple }) => {
  const [[{ id }], node] = [await mcps(staple, "add", "--", "cat"), await serve(staple)];
  const other = await serve(staple);

  for (let round = 0; round < 20; round++) {
    const [name, revision] = [`NAME_${round}`, round % 2 ? "2025-11-25" : "2025-06-18"];
    await Promise.all([
      change(node, id, { variables: [{ name, value: "1" }], revision }),
      change(other, id, { oauth: { scope: name }, roots: [`/${name}`] }),
    ]);
    expect((await ask(node, "GET", `/mcps/${id}`)).body).toMatchObject({
      variables: [{ name }],
      revision,
      oauth: { scope: name },
      roots: [expect.stringContaining(name)],
    });
  }
});
