// One server is one entry in the lists, and a project's commands read that project's sessions.

import { join } from "node:path";
import { stapleMcp } from "../loop/rig/coding-agent.ts";
import { vacantUrl } from "../probe/rig/index.ts";
import { call, startWorkshop } from "../problems/rig/calls.ts";
import {
  connect,
  desk,
  expect,
  folderWith,
  nodeBinary,
  parseJsonLines,
  type Session,
  type StapleNode,
  test,
} from "./rig/folders.ts";

async function visit({ mcp_url }: StapleNode) {
  const client = await connect(mcp_url);
  const { content } = await client.callTool({ name: "where" });
  await client.close();
  return content;
}

test("a server reached in two ways is one MCP, and passing ones leave no entry", async ({
  staple,
}) => {
  const cwd = folderWith({ "desk.mjs": desk });
  const typo = await staple.up([nodeBinary, "deks.mjs"], [], { cwd });
  await expect(visit(typo)).rejects.toThrow();
  await typo.stop();
  await staple.run(["call", "where", "--", nodeBinary, "desk.mjs"], { cwd });
  await staple.run(["probe", await vacantUrl()]);
  expect([await staple.json(["mcps"]), await staple.sessions()]).toEqual([[], []]);

  for (const script of ["desk.mjs", join(cwd, "desk.mjs")]) {
    const node = await staple.up([nodeBinary, script], [], { cwd });
    await visit(node);
    await node.stop();
  }

  const mcps = await staple.json<{ slug: string }>(["mcps"]);
  expect(mcps).toMatchObject([{ name: "front-desk" }]);
  const [session, ...others] = await staple.sessions();
  expect(others).toEqual([]);
  await staple.json(["sessions", "rename", session.id, "Monday's work"]);
  for (const name of [mcps[0].slug, "Monday's work"]) {
    expect(await staple.rows(name, "--tool", "where", "--client", "my-client")).toHaveLength(2);
  }
});

test("up by a slug remembers how to run the server, from any folder", async ({ staple }) => {
  const cwd = folderWith({ "desk.mjs": desk });
  const { port } = new URL(await vacantUrl());
  const flags = ["--run", `'${nodeBinary}' desk.mjs ${port}`];
  for (const target of [port, `http://127.0.0.1:${port}/mcp`]) {
    const node = await staple.up(target, flags, { cwd });
    await visit(node);
    await node.stop();
  }
  const mcps = await staple.json<{ slug: string }>(["mcps"]);
  expect(mcps).toMatchObject([{ name: "front-desk" }]);

  expect(await visit(await staple.up(mcps[0].slug))).toEqual([{ type: "text", text: cwd }]);
});

test("in a project, commands and a coding agent keep to its sessions", async ({ staple }) => {
  const [own, other] = [await startWorkshop(() => "Ours"), await startWorkshop(() => "Theirs")];
  const cwd = folderWith({ "staple.toml": `target = "${own.url}"` });
  const ours = await staple.up(own.url, ["--name", "ours"], { cwd });
  const theirs = await staple.up(other.url, ["--name", "theirs"]);
  await call(ours, "pay");
  const foreign = await call(theirs, "pay");
  // The other project is the one last written.
  for (const node of [ours, theirs]) await node.stop();
  const here = async (...args: string[]) =>
    parseJsonLines<Session>((await staple.run([...args, "--json"], { cwd })).stdout);

  expect(await here("problems")).toMatchObject([{ error: "Ours" }]);
  expect(await here("problems", "theirs")).toMatchObject([{ error: "Theirs" }]);
  expect(await here("sessions")).toMatchObject([{ id: ours.session }]);
  expect(await here("sessions", "--all")).toHaveLength(2);

  for (const flags of [[], ["--all"]]) {
    const command = ["sh", "-c", 'cd "$0" && exec "$@"', cwd, ...stapleMcp, ...flags];
    const agent = await connect({ command, env: staple.env });
    const ask = async (name: string, args: Record<string, string> = {}) =>
      JSON.stringify(await agent.callTool({ name, arguments: args }));
    const reaches = async (name: string, args: Record<string, string>) =>
      !(await ask(name, args)).includes("not this project's");
    const reached = [
      (await ask("list_mcps")).includes("theirs"),
      (await ask("list_problems")).includes("Theirs"),
      await reaches("list_problems", { session: theirs.session }),
      await reaches("search", { cursor: `${theirs.session}-99` }),
      await reaches("read_attempt", { attempt: foreign.id }),
      await reaches("replay", { attempt: foreign.id }),
      await reaches("keep_as_test", { attempt: foreign.id }),
    ];
    expect(reached).toEqual(reached.map(() => flags.length > 0));
  }

  const ids = async (...args: string[]) =>
    (await staple.json<Session>(["sessions", ...args])).map(({ id }) => id);
  expect(await ids("--search", "THEI")).toEqual([theirs.session]);
  expect((await staple.run(["sessions", "--by-server"])).stdout).toMatch(
    /^ours\nID.*\n\w+ +ours /m,
  );
  expect((await staple.run(["sessions", "delete", "ours", "thiers"])).code).toBe(2);
  expect(await ids()).toHaveLength(2);
  await staple.json(["sessions", "delete", "ours", theirs.session]);
  expect(await ids("--all")).toEqual([]);
});
