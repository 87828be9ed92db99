// A problem is open until the same call by the same caller works, and the user can expect it.

import { codingAgent } from "../loop/rig/coding-agent.ts";
import {
  call,
  expect,
  type Problem,
  type ProblemRow,
  problemsOf,
  read,
  standing,
  startWorkshop,
  test,
} from "./rig/calls.ts";

test("a problem is fixed by a replay, regresses, and can be expected", async ({ staple }) => {
  const server = await startWorkshop(() => "The till is shut");
  const node = await staple.up(server.url);
  const badge = async () =>
    (await read<{ open_problems: number }>(node, `/sessions/${node.session}`)).open_problems;
  const rows = [await call(node, "pay", { sum: 1 }), await call(node, "pay", { sum: 1 })];
  const [problem] = await problemsOf(staple);
  expect(problem).toMatchObject({ state: "open", tool: "pay", error: "The till is shut" });
  expect(problem).toMatchObject({ count: 2, example: rows[1].id });
  expect((await staple.run(["problems"])).stdout).toMatch(/open +pay +The till is shut\n +2 times/);

  await staple.replay(rows[0].id);
  expect([await standing(staple), await badge()]).toEqual([["pay open 2"], 1]);

  server.fault = () => undefined;
  const { row: fix } = await staple.replay(rows[0].id);
  expect([await problemsOf(staple), await badge()]).toEqual([[], 0]);
  expect(await problemsOf(staple, "--all")).toMatchObject([{ state: "fixed", fixed_by: fix.id }]);
  const own = await staple.json<ProblemRow>(["log", "--problem", problem.id]);
  expect(own).toHaveLength(3);
  const path = `/sessions/${node.session}/attempts?problem=${problem.id}`;
  const { attempts } = await read<{ attempts: ProblemRow[] }>(node, path);
  expect(attempts.map((row) => row.problem_state)).toEqual(["fixed", "fixed", "fixed"]);
  expect(await staple.rows("--problems")).toHaveLength(3);

  const agent = await codingAgent(staple);
  const listed = async (all: boolean) =>
    (await agent.use<{ problems: Problem[] }>("list_problems", { all })).problems;
  expect(await listed(false)).toEqual([]);
  expect(await listed(true)).toEqual(await problemsOf(staple, "--all"));

  server.fault = () => "The till is shut";
  await call(node, "pay", { sum: 2 });
  expect([await standing(staple), await badge()]).toEqual([["pay regressed 3"], 1]);

  await problemsOf(staple, "--expect", problem.id);
  await call(node, "pay", { sum: 3 });
  expect([await standing(staple), await badge()]).toEqual([["pay expected 4"], 0]);
  expect(await listed(false)).toEqual([]);
  expect(await problemsOf(staple, "--reopen", rows[0].id)).toMatchObject([{ state: "regressed" }]);
  expect(await staple.run(["problems", "--expect", fix.id])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("not a failed row"),
  });
});

test("only the same call by the same caller fixes a problem", async ({ staple }) => {
  const [ann, bob] = ["ann", "bob"].map((name) => ({ authorization: `Bearer ${name}-0123456789` }));
  const server = await startWorkshop(({ sum }, { request }) =>
    sum === 1 && request.headers.authorization === ann.authorization ? "No funds" : undefined,
  );
  const node = await staple.up(server.url);
  const failed = await call(node, "pay", { sum: 1, to: "Eve" }, ann);

  const others = [
    await call(node, "pay", { sum: 1, to: "Eve" }, bob),
    await call(node, "pay", { sum: 1, to: "Eve" }),
    await call(node, "pay", { sum: 2, to: "Eve" }, ann),
    (await staple.replay(failed.id, "sum:=2")).row,
    (await staple.replay(failed.id, "-H", `Authorization: ${bob.authorization}`)).row,
    (await staple.replay(failed.id, "--as-me")).row,
  ];
  expect(others.filter((row) => row.outcome !== "ok")).toEqual([]);
  expect(await standing(staple)).toEqual(["pay open 1"]);

  server.fault = () => "The bank is away";
  await staple.replay(failed.id);
  await staple.replay(failed.id);
  expect(await standing(staple)).toEqual(["pay open 1", "pay open 1"]);

  server.fault = () => undefined;
  await call(node, "pay", { to: "Eve", sum: 1 }, ann);
  expect(await standing(staple)).toEqual(["pay fixed 1", "pay fixed 1"]);
});

test("a replay in a newer session, or on another server, fixes the problem in the older", async ({
  staple,
}) => {
  const server = await startWorkshop(() => "The till is shut");
  const first = await staple.up(server.url);
  const [failed, moved] = [await call(first, "pay"), await call(first, "ship")];
  await first.stop();
  const second = await staple.up(server.url, ["--new-session"]);

  await staple.replay(failed.id);
  await staple.replay(moved.id, "--on", (await startWorkshop()).url);
  expect(await standing(staple, first.session)).toEqual(["pay open 1", "ship fixed 1"]);
  expect(await standing(staple, second.session)).toEqual([]);

  server.fault = () => undefined;
  await staple.replay(failed.id);
  expect(await standing(staple, first.session)).toEqual(["pay fixed 1", "ship fixed 1"]);
  await staple.json(["sessions", "rebuild"]);
  expect(await standing(staple, first.session)).toEqual(["pay fixed 1", "ship fixed 1"]);
});
