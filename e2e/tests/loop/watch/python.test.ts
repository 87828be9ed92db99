// A day with a Python server that keeps its data beside its source.

import { history } from "../../probe/rig/probing.ts";
import { afterSaving, connect, expect, savesOf, Tracker, test } from "../rig/index.ts";

test("four bugs are four problems, which saves close on one fresh process each", async ({
  staple,
}) => {
  const tracker = new Tracker();
  const node = await staple.upProbing(tracker.command, ["--watch", tracker.folder]);
  await expect.poll(() => history(node)).toHaveLength(1);
  const client = await connect(node.mcp_url);
  await client.callTool({ name: "create", arguments: { title: "Login fails" } });
  for (const text of ["login", "fails", "logout"]) {
    await client.callTool({ name: "find", arguments: { text } });
  }
  await client.getPrompt({ name: "triage", arguments: { owner: "me" } }).catch(() => {});
  await client.readResource({ uri: "issue://1" }).catch(() => {});
  await staple.run(["call", "progress", "done=3", "--on", "tracker"]);
  const open = async () => (await staple.json<{ error: string }>(["problems"])).map((p) => p.error);
  await expect
    .poll(open)
    .toEqual([
      expect.stringContaining("division by zero"),
      expect.stringContaining("'uper'"),
      expect.stringContaining("'onwer'"),
      expect.stringContaining("no such column: titel"),
    ]);
  expect(savesOf(node)).toEqual([]);

  const startsBefore = tracker.starts;
  const first = await afterSaving(node, () => tracker.edit("titel", "title"));
  expect(first).toMatchObject({ replayed: 6, skipped: 0 });
  expect(await open()).toHaveLength(3);
  // The agent's process, one for the agent's calls, and one for that of `staple call`.
  await expect.poll(() => tracker.starts - startsBefore).toBe(3);

  await afterSaving(node, () => tracker.edit('["onwer"]', '["owner"]'));
  await afterSaving(node, () => tracker.edit("uper()", "upper()"));
  expect(await open()).toHaveLength(1);
  expect(await history(node)).toHaveLength(1);

  const last = () =>
    tracker.edit('done / 0:.0%}"', 'done / 4:.0%}"\n\n@mcp.prompt()\ndef new(): ...');
  expect(await afterSaving(node, last)).toMatchObject({ replayed: 1 });
  expect(await open()).toEqual([]);
  await expect.poll(() => history(node)).toHaveLength(2);
  expect(savesOf(node)).toHaveLength(4);
});
