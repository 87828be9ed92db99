// `staple mcps wrap` routes a client's stdio servers through Staple, and `unwrap` takes it back.

import {
  chmodSync,
  existsSync,
  lstatSync,
  readdirSync,
  readFileSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { dirname, join } from "node:path";
import { clients, encodings, sampleOf, saveList } from "./lists.ts";
import {
  connect,
  entriesUnder,
  expect,
  importList,
  mcps,
  type Staple,
  stapleBinary,
  temporaryFolder,
  test,
  toolCall,
} from "./rig.ts";

const backupsIn = ({ home }: Staple) =>
  existsSync(join(home, "backups")) ? entriesUnder(join(home, "backups")) : [];

const serversIn = (file: string) => JSON.parse(readFileSync(file, "utf8")).mcpServers;

/** The lines of `before` that `after` does not have, in their order, byte for byte. */
function linesLost(before: string, after: string): string[] {
  const rest = after.split("\n");
  return before.split("\n").filter((line) => {
    const at = rest.indexOf(line);
    rest.splice(0, at + 1);
    return at === -1;
  });
}

test.for(clients)("%s: only commands change, in every encoding", async (client, { staple }) => {
  const sample = sampleOf(client);
  const file = saveList(client);
  const { stdout, stderr } = await staple.run(["mcps", "wrap", file]);
  const wrapped = readFileSync(file, "utf8");
  expect(wrapped).toContain(stapleBinary);
  expect(linesLost(sample, wrapped).filter((line) => !/\b(command|args)\b/.test(line))).toEqual([]);
  expect(stdout + stderr).not.toContain("planted-");

  for (const [name, encode] of Object.entries(encodings)) {
    writeFileSync(file, encode(sample));
    const earlier = backupsIn(staple);
    await mcps(staple, "wrap", file);
    await mcps(staple, "wrap", file);
    expect(readFileSync(file), name).toEqual(encode(wrapped));
    const backups = backupsIn(staple).filter((backup) => !earlier.includes(backup));
    expect(backups.map((backup) => readFileSync(backup))).toEqual([encode(sample)]);
    expect(readdirSync(dirname(file))).toHaveLength(1);

    await mcps(staple, "unwrap", file);
    expect(readFileSync(file), name).toEqual(encode(sample));
  }
});

test("a wrapped entry serves an official client, and is recorded under its name", async ({
  staple,
  shop,
}) => {
  const [command, ...args] = shop.command;
  const entry = { command, args, env: { SHOP_BRANCH: "north" } };
  const file = saveList("claude-desktop", { mcpServers: { till: entry } });

  await mcps(staple, "wrap", file);

  const { till } = serversIn(file);
  const env = { ...staple.env, ...till.env };
  const client = await connect({ command: [till.command, ...till.args], env });
  expect(await client.callTool({ name: "describe_branch" })).toMatchObject({
    content: [{ text: expect.stringContaining("Branch north") }],
  });
  await staple.row({ tool: "describe_branch", outcome: "ok" });
  expect(await mcps(staple, "list")).toMatchObject([{ slug: "till" }]);
});

test("a filter set on an imported entry holds once it is wrapped", async ({ staple }) => {
  const file = saveList("claude-desktop", { mcpServers: { mirror: { command: "cat" } } });
  await importList(staple, file);
  await mcps(staple, "set", "mirror", "--no-tools");
  await mcps(staple, "wrap", file);

  // A client starts its servers in a folder of its own choosing.
  const options = { cwd: temporaryFolder(), input: `${toolCall(1, "refund")}\n` };
  const { stdout } = await staple.run(serversIn(file).mirror.args, options);

  expect(JSON.parse(stdout)).toHaveProperty("error");
});

test("names choose the entries, and unwrapping keeps later edits", async ({ staple }) => {
  const mcpServers = { a: { command: "a" }, b: { command: "b", args: ["--", "x"] } };
  const file = saveList("cursor", { mcpServers });
  const original = readFileSync(file, "utf8");
  const edit = (text: string) => text.replace('"x"', '"y"').replace("{", '{ "later": true,');

  await mcps(staple, "wrap", file, "b");
  expect(serversIn(file)).toMatchObject({ a: mcpServers.a, b: { command: stapleBinary } });
  await mcps(staple, "wrap", file);
  await mcps(staple, "unwrap", file, "b");
  expect(serversIn(file)).toMatchObject({ a: { command: stapleBinary }, b: mcpServers.b });
  writeFileSync(file, edit(readFileSync(file, "utf8")));
  await mcps(staple, "unwrap", file);

  expect(readFileSync(file, "utf8")).toBe(edit(original));
});

test("importing a wrapped list finds the servers inside", async ({ staple }) => {
  const file = saveList("codex");
  const before = await importList(staple, file, "--dry-run");

  await mcps(staple, "wrap", file);

  const after = await importList(staple, file, "--dry-run");
  expect(after.entries.map(({ target }) => target)).toEqual(
    before.entries.map(({ target }) => target),
  );
});

test("a link stays a link, and a private file and its backup stay private", async ({ staple }) => {
  const file = saveList("claude-desktop");
  chmodSync(file, 0o600);
  const link = join(temporaryFolder(), "claude_desktop_config.json");
  symlinkSync(file, link);

  await mcps(staple, "wrap", link);

  expect(lstatSync(link).isSymbolicLink()).toBe(true);
  expect(serversIn(file).filesystem.command).toBe(stapleBinary);
  const written = [file, ...backupsIn(staple)];
  expect(written.map((each) => statSync(each).mode & 0o777)).toEqual([0o600, 0o600]);
});

test("a wrong name or a broken file changes nothing", async ({ staple }) => {
  const [whole, broken] = [sampleOf("cursor"), sampleOf("cursor").slice(0, -20)];

  for (const [content, names] of [
    [whole, ["orders", "nowhere"]],
    [broken, []],
  ] as const) {
    const file = saveList("cursor", content);
    expect((await staple.run(["mcps", "wrap", file, ...names])).code).toBe(2);
    expect(readFileSync(file, "utf8")).toBe(content);
    expect(backupsIn(staple)).toEqual([]);
  }
});
