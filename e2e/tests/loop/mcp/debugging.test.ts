// A coding agent debugs its own server through `staple mcp`.

import type { Report } from "../../probe/rig/index.ts";
import {
  BUG,
  bulkQuote,
  check,
  codingAgent,
  connect,
  expect,
  exported,
  type Listed,
  mcps,
  noteCodes,
  type Read,
  smallQuote,
  test,
} from "../rig/index.ts";

test.for([
  ["legacy", "still runs"],
  ["modern", "has stopped"],
] as const)(
  "a %s client goes from a problem to a green replay and a test, when `up` %s",
  async ([era, state], { staple, stockroom }) => {
    const node = await staple.up(stockroom.command);
    const user = await connect(node.mcp_url);
    await user.callTool(smallQuote);
    await staple.row({ tool: "quote", outcome: "ok" });
    const release = stockroom.hold();
    const call = user.callTool(bulkQuote);
    const { id } = await staple.row({ tool: "quote", outcome: "pending" });
    await expect.poll(async () => JSON.stringify(await staple.show(id))).toContain("totalCents");
    release();
    await call;
    await staple.row({ tool: "quote", outcome: "failed" });
    if (state === "has stopped") await node.stop();
    const agent = await codingAgent(staple, era);

    const { attempts } = await agent.use<Listed>("list_problems");
    expect(attempts).toMatchObject([{ tool: "quote", outcome: "failed" }]);
    const attempt = attempts[0].id;

    const problem = await agent.use<Read>("read_attempt", { attempt });
    expect(problem.sent).toContain('"quantity":12');
    expect(problem.came_back).toContain(BUG);
    expect(problem.output).toMatch(/at totalCents .*prices\.ts/);

    stockroom.fix();
    const green = await agent.use<Read>("replay", { attempt });
    expect(green.attempt).toMatchObject({ outcome: "ok", replay_of: attempt });
    expect(green.came_back).toContain("9720 cents");

    await agent.use("keep_as_test", { attempt: green.attempt.id });
    const file = await exported(staple, "test");
    expect((await check(staple, file, stockroom.command)).code).toBe(0);
    await agent.use("keep_as_test", { attempt: green.attempt.id, keep: false });
    expect(await staple.show(green.attempt.id)).toMatchObject({ marks: [] });
  },
);

test("it reads whose fault a call was, and replays it with edits", async ({
  staple,
  stockroom,
}) => {
  const { url, line } = await stockroom.overHttp();
  const node = await staple.up(url, ["--run", line], { cwd: stockroom.folder });
  await node.program.printed(/Listening on/, "stderr");
  const user = await connect(node.mcp_url);
  await user.listTools();
  await user.callTool({ name: "quote", arguments: { item: "stapler", quantity: "two" } });
  const { id: attempt } = await staple.row({ tool: "quote" });
  const agent = await codingAgent(staple);
  const replay = (edits: object) => agent.use<Read>("replay", { attempt, ...edits });

  const problem = await agent.use<Read>("read_attempt", { attempt });
  expect(noteCodes(problem.attempt)).toContain("invalid_arguments");
  expect(problem.attempt.notes[0].blame).toBe("agent");

  expect((await replay({ set: ["quantity=2"] })).came_back).toContain("1800 cents");
  const replaced = await replay({ arguments: { item: "remover", quantity: 1 } });
  expect(replaced.came_back).toContain("300 cents");
  expect((await replay({})).attempt.outcome).toBe("failed");
  expect(await agent.call("replay", { attempt, set: ["quantity=many"] })).toMatchObject({
    isError: true,
    text: expect.stringContaining("quantity"),
  });
});

test("a destructive call is replayed only when that is confirmed", async ({
  staple,
  stockroom,
}) => {
  const node = await staple.up(stockroom.command);
  const user = await connect(node.mcp_url);
  await user.listTools();
  await user.callTool({ name: "clear_shelf" });
  const { id: attempt } = await staple.row({ tool: "clear_shelf" });
  const agent = await codingAgent(staple);

  expect(await agent.call("replay", { attempt })).toMatchObject({
    isError: true,
    text: expect.stringContaining("confirm_destructive"),
  });
  expect(stockroom.pids("clear_shelf")).toHaveLength(1);

  await agent.use("replay", { attempt, confirm_destructive: true });
  expect(stockroom.pids("clear_shelf")).toHaveLength(2);
});

test("it probes an instance that exists, and takes no command or URL", async ({
  staple,
  stockroom,
}) => {
  const { url, line } = await stockroom.overHttp();
  stockroom.addTool("count");
  const flags = ["--name", "stockroom", "--run", line];
  const node = await staple.up(url, flags, { cwd: stockroom.folder });
  await node.program.printed(/Listening on/, "stderr");
  const agent = await codingAgent(staple);

  expect((await agent.call("list_mcps")).text).toContain('"stockroom"');
  for (const mcp of ["stockroom", node.mcp_id]) {
    const { findings } = await agent.use<Report>("probe", { mcp });
    expect(findings).toContainEqual(
      expect.objectContaining({ message: expect.stringContaining("count") }),
    );
  }

  const command = stockroom.command.join(" ");
  for (const mcp of [url, new URL(url).port, command, `-- ${command}`, "storeroom"]) {
    expect((await agent.call("probe", { mcp })).isError, mcp).toBe(true);
  }
  expect(stockroom.pids("start")).toHaveLength(1);
  expect(await mcps(staple, "list")).toHaveLength(1);
});
