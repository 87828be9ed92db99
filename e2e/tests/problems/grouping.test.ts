// Which failed rows have one cause, and that the answer lasts wherever a session goes.

import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { gunzipSync } from "node:zlib";
import { Postgres } from "../../harness/postgres.ts";
import { FROZEN_ENV, releasesFolder } from "../../releases/surface.ts";
import {
  call,
  connect,
  expect,
  type Problem,
  post,
  problemsOf,
  pythonBinary,
  Relay,
  Staple,
  secretIn,
  standing,
  startWorkshop,
  test,
  toolCall,
} from "./rig/calls.ts";

test("ids and echoed arguments vary within a cause, and statuses and tools do not", async ({
  staple,
}) => {
  const failures: [tool: string, args: object, failure: string | number][] = [
    ["weather", { city: "Oslo" }, "There is no city Oslo here"],
    ["weather", { city: "Москва" }, "There is no city Москва here"],
    ["order", {}, "Order 17 is locked by 0b9c1a52-7d0e-4c59-9f3a-2f6f0d3c8e11"],
    ["order", {}, "Order 20431 is locked by 6e1f7c3b-55aa-4d02-8c47-9b0d1e2f3a4b"],
    ["refund", {}, "Order 17 is locked by 0b9c1a52-7d0e-4c59-9f3a-2f6f0d3c8e11"],
    ["fetch", {}, "The warehouse answered HTTP 401"],
    ["fetch", {}, "The warehouse answered HTTP 500"],
    ["gate", {}, 500],
    ["gate", {}, 500],
    ["gate", {}, 401],
  ];
  const server = await startWorkshop();
  const node = await staple.up(server.url);
  for (const [tool, args, failure] of failures) {
    server.fault = () => failure;
    await call(node, tool, args, { authorization: "Bearer ann-0123456789" });
  }

  expect(await standing(staple)).toEqual([
    "fetch open 1",
    "fetch open 1",
    "gate open 1",
    "gate open 2",
    "order open 2",
    "refund open 1",
    "weather open 2",
  ]);
});

test("exceptions that the Python SDK masks are told apart by their traces", async ({ staple }) => {
  const tracker = [pythonBinary, join(import.meta.dirname, "rig/tracker.py")];
  const node = await staple.up(tracker);
  const client = await connect(node.mcp_url);
  for (const ticket of ["second", "first", "third"]) {
    await client.callTool({ name: "share", arguments: { ticket, people: 0 } });
  }
  const { stdout } = await staple.run(["tools", "--", ...tracker]);
  await node.stop();

  const frame = { file: tracker[1], function: "share" };
  expect(await problemsOf(staple, node.session)).toMatchObject([
    { error: "KeyError: 'third'", count: 2, frame, clients: ["my-client"] },
    { error: "ZeroDivisionError: division by zero", count: 1, frame },
  ]);
  expect(stdout).toContain("find [status=open|done] [order=new|old]");
});

test("each state outlasts a rebuild, and an export and import", async ({ staple }) => {
  const server = await startWorkshop(() => "The till is shut");
  const node = await staple.up(server.url);
  const rows = [];
  for (const tool of ["a", "b", "c", "d", "e"]) rows.push(await call(node, tool));
  await staple.replay(rows[0].id);
  server.fault = () => undefined;
  await staple.replay(rows[1].id);
  await call(node, "c");
  await call(node, "e");
  server.fault = () => "The till is shut";
  await call(node, "c");
  await problemsOf(staple, "--expect", rows[3].id);
  await node.stop();
  const states = ["a open 1", "b fixed 1", "c regressed 2", "d expected 1", "e fixed 1"];
  expect(await standing(staple)).toEqual(states);

  const before = await problemsOf(staple, "--all");
  await staple.json(["sessions", "rebuild"]);
  expect(await problemsOf(staple, "--all")).toEqual(before);

  const colleague = new Staple();
  await colleague.run(["import", "-"], { input: (await staple.run(["export"])).stdout });
  expect(await standing(colleague)).toEqual(states);
});

test("a session that 0.1.0 stored has problems too", async () => {
  const staple = new Staple(undefined, FROZEN_ENV);
  const database = gunzipSync(readFileSync(join(releasesFolder, "0.1.0/staple.db.gz")));
  writeFileSync(join(staple.home, "staple.db"), database, { mode: 0o600 });

  const [session] = await staple.json<{ open_problems: number }>(["sessions"]);
  expect(session.open_problems).toBeGreaterThan(0);
  expect(await problemsOf(staple)).toHaveLength(session.open_problems);
  const before = await problemsOf(staple, "--all");
  const failed = await staple.rows("--problems");
  const counted = before.reduce((sum, { count }) => sum + count, 0);
  expect(counted).toBe(failed.filter((row) => row.origin !== "replay").length);

  await staple.json(["sessions", "rebuild"]);
  expect(await problemsOf(staple, "--all")).toEqual(before);
});

test("on a relay, problems are their owner's, and a guest only reads them", async () => {
  const relay = await Relay.start({ env: { STAPLE_DATABASE: (await Postgres.start()).url } });
  const server = await startWorkshop(() => "The till is shut");
  const other = await relay.addUser("bob");
  const [ann, bob] = [relay.owner.developer(), other.developer()];
  const [anns, bobs] = await Promise.all([ann.up(server.url), bob.up(server.url)]);
  for (const node of [anns, bobs]) await post(node.mcp_url, toolCall(1, "pay"));
  const [failed] = await Promise.all([ann.row({ tool: "pay" }), bob.row({ tool: "pay" })]);
  const path = `/sessions/${anns.session}`;
  const mark = `/attempts/${failed.id}/marks/expected`;

  const { url } = await relay.owner.json<{ url: string }>("POST", `${path}/share`);
  const guest = relay.as(secretIn(url));
  const { problems } = await guest.json<{ problems: Problem[] }>("GET", `${path}/problems`);
  expect(problems).toMatchObject([{ state: "open", example: failed.id, replayable: false }]);
  expect(await guest.status("PUT", mark)).toBe(403);
  expect(await other.status("PUT", mark)).toBe(404);
  for (const part of [`${path}/problems`, `/attempts/${failed.id}/report`]) {
    expect(await other.status("GET", part)).toBe(404);
  }
  expect(await other.status("GET", `/attempts/${failed.id}/export`)).toBe(404);
  for (const part of ["report", "export"]) {
    const seen = await (await guest.call("GET", `/attempts/${failed.id}/${part}`)).text();
    expect(seen).not.toContain(new URL(anns.mcp_url).hostname);
  }

  server.fault = () => undefined;
  await ann.replay(failed.id);
  expect(await standing(ann)).toEqual(["pay fixed 1"]);
  const [open] = await problemsOf(bob);
  expect(await problemsOf(bob, "--expect", open.id)).toMatchObject([
    { state: "expected", count: 1 },
  ]);
  expect(await standing(ann)).toEqual(["pay fixed 1"]);
});
