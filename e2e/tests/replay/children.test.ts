// A stdio server is replayed in a fresh child, started as the recorded one was.

import { rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import {
  commandRoutes,
  connect,
  expect,
  isRunning,
  nodeBinary,
  putInFront,
  replyText,
  routesAndEras,
  type Staple,
  smallOrder,
  temporaryFolder,
  test,
} from "../../harness/index.ts";

async function replayedReply(staple: Staple): Promise<string> {
  const { id } = await staple.row({ tool: "describe_branch" });
  const { row } = await staple.replay(id);
  return replyText(await staple.show(row.id));
}

const childRoutes = routesAndEras.filter(([route]) => commandRoutes.some((it) => it === route));

test.for(childRoutes)(
  "the child is new and ends with the replay: %s, %s",
  async ([route, era], { staple, shop }) => {
    const { address } = await putInFront(staple, shop, route);
    const client = await connect(address, { era });
    await client.callTool({ name: "place_order", arguments: smallOrder });

    await staple.replay((await staple.row({ tool: "place_order" })).id);

    const [agents, replays] = shop.received("tools/call").map(({ pid }) => pid);
    expect(replays).not.toBe(agents);
    await expect.poll(() => isRunning(replays)).toBe(false);
    expect(isRunning(agents)).toBe(true);
  },
);

test("it inherits the environment of a running `staple stdio`", async ({ staple, shop }) => {
  const env = { ...staple.env, SHOP_BRANCH: "Lisbon" };
  const client = await connect({ command: staple.standIn(shop.command), env });
  await client.callTool({ name: "describe_branch" });

  expect(await replayedReply(staple)).toContain("Branch Lisbon");
});

test("it inherits the environment of a running `staple up`", async ({ staple, shop }) => {
  const node = await staple.up(shop.command, [], { env: { SHOP_BRANCH: "Porto" } });
  const client = await connect(node.mcp_url);
  await client.callTool({ name: "describe_branch" });

  expect(await replayedReply(staple)).toContain("Branch Porto");
});

test("an inherited environment is forgotten with its node", async ({ staple, shop }) => {
  const node = await staple.up(shop.command, [], { env: { SHOP_BRANCH: "Porto" } });
  const client = await connect(node.mcp_url);
  await client.callTool({ name: "describe_branch" });
  await node.stop();

  expect(await replayedReply(staple)).toContain("Branch unknown");
});

test("`--env` and the working folder outlive the node", async ({ staple, shop }) => {
  const cwd = temporaryFolder();
  const node = await staple.up(shop.command, ["--env", "SHOP_BRANCH=Faro"], { cwd });
  const client = await connect(node.mcp_url);
  await client.callTool({ name: "describe_branch" });
  await node.stop();

  expect(await replayedReply(staple)).toBe(`Branch Faro in ${cwd}`);
});

test("a child that an edit broke fails the replay with its last words", async ({
  staple,
  shop,
}) => {
  const node = await staple.up(shop.command);
  const client = await connect(node.mcp_url);
  await client.callTool({ name: "place_order", arguments: smallOrder });
  const { id } = await staple.row({ tool: "place_order" });
  shop.sabotage("The till is on fire");

  const { code, row } = await staple.replay(id);

  expect(row).toMatchObject({ outcome: "failed", replay_of: id });
  expect(code).toBe(1);
  expect(JSON.stringify(await staple.show(row.id))).toContain("The till is on fire");
});

test("a command that is gone cannot be reached", async ({ staple, shop }) => {
  const launcher = join(temporaryFolder(), "node");
  symlinkSync(nodeBinary, launcher);
  const node = await staple.up([launcher, ...shop.command.slice(1)]);
  const client = await connect(node.mcp_url);
  await client.callTool({ name: "place_order", arguments: smallOrder });
  const { id } = await staple.row({ tool: "place_order" });
  rmSync(launcher);

  const { code, stdout, stderr } = await staple.run(["replay", id]);

  expect(stdout + stderr).toContain(launcher);
  expect(code).toBe(3);
});
