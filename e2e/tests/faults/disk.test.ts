// A disk that is full, or a database that is locked, holds up no traffic and damages nothing.

import { randomBytes } from "node:crypto";
import { join } from "node:path";
import {
  callOfSize,
  droppedIn,
  eventsOf,
  expect,
  exportOf,
  fillDisk,
  integrityOf,
  lockStore,
  MIB,
  nothingPending,
  post,
  roomFor,
  type Staple,
  startUpstream,
  temporaryFolder,
  test,
  toolCall,
  toolResult,
} from "./rig/index.ts";

/** Starts a node, and waits until it has stored one call. */
async function nodeWithARow(staple: Staple, call = toolCall(0, "early"), env = {}) {
  const node = await staple.up((await startUpstream()).url, ["--quiet"], { env });
  await post(node.mcp_url, call);
  await staple.row({ tool: "early" });
  return node;
}

test("on a full disk traffic flows, and with room again all is accounted for", async ({
  staple,
}) => {
  const node = await nodeWithARow(staple, undefined, { STAPLE_BUFFER_MIB: "1" });
  const makeRoom = fillDisk(node.program);
  const calls = 30;

  for (let id = 1; id <= calls; id++) {
    expect((await post(node.mcp_url, callOfSize(50_000, id))).text).toBe(toolResult(id));
  }
  await node.program.printed(/Traffic flows on/, "stderr");
  makeRoom();
  await node.program.printed(/works again/, "stderr");

  expect((await node.stop()).code).toBe(0);
  const rows = await staple.rows();
  const stored = (await eventsOf(staple)).filter((event) => event.kind === "message");
  expect(droppedIn(rows)).toBeGreaterThan(0);
  expect(stored.length + droppedIn(rows)).toBe(2 * (calls + 1));
  expect(rows).toSatisfy(nothingPending);
  expect(integrityOf(staple)).toBe("ok");
});

test("a stop on a full disk says how much it lost, and spares the rest", async ({ staple }) => {
  const node = await nodeWithARow(staple);
  fillDisk(node.program);
  await post(node.mcp_url, toolCall(1, "late"));

  expect((await node.stop()).stderr).toContain("not recorded: 2.");

  expect(integrityOf(staple)).toBe("ok");
  expect((await staple.rows()).filter((row) => row.tool)).toMatchObject([
    { tool: "early", outcome: "ok" },
  ]);
});

test("a disk that is full from the start does not stop a wrapped server", async ({ staple }) => {
  const input = `${toolCall(1, "echo")}\n`;
  staple.limits.push(roomFor(0));

  const exit = await staple.run(["stdio", "--", "cat"], { input });

  expect(exit).toMatchObject({ code: 0, stdout: input });
  expect(exit.stderr).toContain("not recorded");
});

test("an export or an import that fills the disk fails, and adds no session", async ({
  staple,
}) => {
  const incompressible = { data: randomBytes(MIB).toString("base64") };
  const node = await nodeWithARow(staple, toolCall(0, "early", incompressible));
  await node.stop();
  const input = await exportOf(staple);
  staple.limits.push(roomFor(MIB / 2));

  const exported = await staple.run(["export", "-o", join(temporaryFolder(), "export.jsonl")]);
  const imported = await staple.run(["import", "-"], { input });

  staple.limits.pop();
  expect([exported.code, imported.code]).toEqual([2, 2]);
  expect(await staple.sessions()).toMatchObject([{ id: node.session }]);
  expect(integrityOf(staple)).toBe("ok");
});

test("a locked database can still be read, by command and by API", async ({ staple }) => {
  const node = await nodeWithARow(staple);
  const unlock = lockStore(staple);
  await post(node.mcp_url, toolCall(1, "waiting"));

  const page = await node.api(`/api/v1/sessions/${node.session}/attempts`);

  expect(await page.json()).toMatchObject({ attempts: [{ tool: "early" }] });
  expect(await staple.rows()).toMatchObject([{ tool: "early" }]);
  expect(await eventsOf(staple)).toHaveLength(2);
  unlock();
  expect(await staple.row({ tool: "waiting" })).toMatchObject({ outcome: "ok" });
});
