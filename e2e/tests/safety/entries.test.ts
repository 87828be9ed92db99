// A client's entry keeps its environment and its restrictions, however it is started.

import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { saveList } from "../catalog/lists.ts";
import {
  alterStore,
  call,
  connect,
  expect,
  importList,
  mcps,
  Playground,
  replyText,
  run,
  type Shop,
  type Staple,
  said,
  serve,
  temporaryFolder,
  test,
  toolCall,
} from "./rig/index.ts";

const entryIn = (file: string) => JSON.parse(readFileSync(file, "utf8")).mcpServers.shop;

function listWith(shop: Shop, more: object = {}): string {
  const [command, ...args] = shop.command;
  return saveList("claude-code", { mcpServers: { shop: { command, args, ...more } } });
}

/** What a call of `refund` draws from a wrapped `cat`: itself if it passes, and else an error. */
async function refund(staple: Staple, args: string[], cwd: string): Promise<string> {
  const { stdout } = await staple.run(args, { cwd, input: `${toolCall(1, "refund")}\n` });
  return stdout.includes("tools/call") ? "passed" : "blocked";
}

test("a wrapped server runs in its client's environment, also once that has quit", async ({
  staple,
  shop,
}) => {
  const file = listWith(shop, { env: { SHOP_BRANCH: "north" } });
  await mcps(staple, "wrap", file);
  const { command, args, env } = entryIn(file);
  const client = await connect({ command: [command, ...args], env: { ...staple.env, ...env } });
  await client.callTool({ name: "describe_branch" });
  const { id } = await staple.row({ tool: "describe_branch" });
  staple.env.SHOP_BRANCH = "south";
  const [[mcp], node] = [await mcps(staple, "list"), await serve(staple)];

  for (const _isRunning of [true, false]) {
    const { row } = await staple.replay(id);
    expect(row.notes).toEqual([]);
    expect([
      replyText(await staple.show(row.id)),
      said(await new Playground(staple, node, mcp.id).execute("describe_branch")),
      (await call(staple, "shop", "describe_branch")).stdout,
    ]).toEqual(Array(3).fill(expect.stringContaining("Branch north")));
    await client.close();
  }
});

test("a call is replayed in the environment that it had, and not in a later one", async ({
  staple,
  shop,
}) => {
  for (const SHOP_BRANCH of ["north", "south"]) {
    const command = staple.standIn(shop.command, ["--name", "shop"]);
    const client = await connect({ command, env: { ...staple.env, SHOP_BRANCH } });
    await client.callTool({ name: "describe_branch" });
    await client.close();
  }
  const { id } = await staple.row({ tool: "describe_branch" });

  const { row } = await staple.replay(id);

  expect(replyText(await staple.show(row.id))).toContain("Branch north");
});

test("without its client's environment a wrapped server is refused, until one is given", async ({
  staple,
  shop,
}) => {
  const command = staple.standIn(shop.command, ["--name", "shop"]);
  const client = await connect({ command, env: { ...staple.env, SHOP_BRANCH: "north" } });
  await client.callTool({ name: "describe_branch" });
  await client.close();
  const { id } = await staple.row({ tool: "describe_branch" });
  // Format 1 kept none.
  alterStore(staple, "DELETE FROM launches");

  for (const refusal of [await staple.run(["replay", id]), await call(staple, "shop", "refund")]) {
    expect(refusal).toMatchObject({ code: 2, stderr: expect.stringContaining("--env NAME=VALUE") });
  }
  expect(shop.received("tools/call")).toHaveLength(1);

  await mcps(staple, "set", "shop", "--env", "SHOP_BRANCH=east");
  const { row } = await staple.replay(id);
  expect(replyText(await staple.show(row.id))).toContain("Branch east");
  expect(row.notes).toMatchObject([{ code: "other_caller" }]);
});

test("a filter holds in another folder, with another argument, and without the key", async ({
  staple,
}) => {
  const folder = temporaryFolder();
  const args = ["stdio", "--name", "shop", "--", "cat"];
  expect(await refund(staple, args, folder)).toBe("passed");
  await mcps(staple, "set", "shop", "--exclude-tools", "refund");

  expect(await refund(staple, args, temporaryFolder())).toBe("blocked");
  expect(await refund(staple, [...args, "-u"], folder)).toBe("blocked");
  expect(await mcps(staple, "list")).toMatchObject([{ slug: "shop" }]);
  rmSync(join(staple.home, "secret.key"));
  expect(await refund(staple, args, folder)).toBe("blocked");
  writeFileSync(join(staple.home, "staple.db"), "No longer a database");
  expect(await refund(staple, args, folder)).toBe("blocked");
});

test("two projects' entries with one name and command are two MCPs", async ({ staple }) => {
  const files = [1, 2].map(() =>
    saveList("claude-code", { mcpServers: { shop: { command: "cat" } } }),
  );
  const cwd = temporaryFolder();
  const refunds = async () => [
    await refund(staple, entryIn(files[0]).args, cwd),
    await refund(staple, entryIn(files[1]).args, cwd),
  ];
  for (const file of files) await mcps(staple, "wrap", file);
  expect(await refunds()).toEqual(["passed", "passed"]);

  await mcps(staple, "set", "shop", "--no-tools");

  expect(await refunds()).toEqual(["blocked", "passed"]);
  expect(await mcps(staple, "list")).toHaveLength(2);
});

test("an entry finds its data folder though its client passes on no variables", async ({
  staple,
}) => {
  const file = saveList("cursor", { mcpServers: { shop: { command: "cat" } } });
  await importList(staple, file);
  await mcps(staple, "set", "shop", "--no-tools");
  await mcps(staple, "wrap", file);
  const { command, args } = entryIn(file);

  const env = { STAPLE_HOME: undefined, XDG_DATA_HOME: temporaryFolder() };
  const { stdout } = await run([command, ...args], { env, input: `${toolCall(1, "refund")}\n` });

  expect(JSON.parse(stdout)).toHaveProperty("error");
});

test("an import keeps what the list forbids", async ({ staple, shop }) => {
  const [command, ...args] = shop.command;
  const gemini = saveList("gemini", {
    mcp: { excluded: ["Old"] },
    mcpServers: { shop: { command, args, excludeTools: ["refund"] }, old: { command: "old" } },
  });
  const pinned = { type: "http", url: "https://notes.example/mcp", oauth: { scopes: "read" } };
  const claude = join(temporaryFolder(), ".claude.json");
  const project = { mcpServers: { pinned, off: { command: "off" } }, disabledMcpServers: ["off"] };
  writeFileSync(claude, JSON.stringify({ projects: { [dirname(claude)]: project } }));

  for (const file of [gemini, claude]) await importList(staple, file);

  const bySlug = Object.fromEntries((await mcps(staple, "list")).map((mcp) => [mcp.slug, mcp]));
  expect(bySlug).toMatchObject({
    shop: { enabled: true, tools_filter: null, tools_excluded: ["refund"] },
    old: { enabled: false },
    off: { enabled: false },
    pinned: { enabled: true, oauth: { scope: "read" } },
  });
  expect((await call(staple, "shop", "refund", "--no-check")).code).toBe(1);
  expect((await call(staple, "shop", "describe_branch")).code).toBe(0);
  expect(shop.received("tools/call")).toHaveLength(1);
});
