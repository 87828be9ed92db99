// Several processes use one store at once, and what one of them learned outlives it.

import { statSync } from "node:fs";
import { join } from "node:path";
import {
  type Announcement,
  begin,
  entriesUnder,
  eventsOf,
  expect,
  hello,
  initialize,
  Program,
  Puppet,
  post,
  type Row,
  type Session,
  type Staple,
  type StapleNode,
  shell,
  stapleBinary,
  startUpstream,
  test,
  toolCall,
  toolResult,
} from "../rig/index.ts";

/** The tools called in every session, as one node's API tells it. */
async function toolsSeenBy(node: StapleNode): Promise<(string | null)[]> {
  const read = async (path: string) => (await node.api(`/api/v1${path}`)).json();
  const sessions: Session[] = (await read("/sessions")).sessions;
  const pages = await Promise.all(sessions.map(({ id }) => read(`/sessions/${id}/attempts`)));
  return pages.flatMap((page) => page.attempts.map((row: Row) => row.tool)).sort();
}

/** Starts `staple up` with no --port, and stops it again once it has announced itself. */
async function upOnRememberedPort(staple: Staple, ...args: string[]): Promise<Announcement> {
  const program = staple.start(["up", "--json", "--ui-port", "0", ...args]);
  const [announcement] = await program.printed(/^.*\n/);
  await program.stop();
  return JSON.parse(announcement);
}

test("processes started together on a fresh home all record, and show each other", async ({
  staple,
}) => {
  const upstreams = [await startUpstream(), await startUpstream(), await startUpstream()];
  const standIns = ["echo", "pid", "release"].map((tool) => {
    const standIn = staple.start(["stdio", "--", ...new Puppet().command]);
    standIn.child.stdin.write(`${toolCall(1, tool)}\n`);
    return standIn;
  });
  const nodes = await Promise.all(upstreams.map((upstream) => staple.up(upstream.url)));

  await Promise.all(nodes.map((node, n) => post(node.mcp_url, toolCall(1, `http_${n}`))));

  const all = ["echo", "http_0", "http_1", "http_2", "pid", "release"];
  for (const node of nodes) await expect.poll(() => toolsSeenBy(node)).toEqual(all);
  const programs = [...standIns, ...nodes.map((node) => node.program)];
  expect(programs.map((program) => program.stderr).join("")).toBe("");
});

test("copies of one server share a session, and their equal ids do not mix", async ({ staple }) => {
  const { command } = new Puppet();
  const clients = ["ann", "bob", "cy"];
  const standIns = clients.map((client) => {
    const standIn = staple.start(["stdio", "--", ...command]);
    standIn.child.stdin.write(`${initialize(client)}\n${toolCall(1, "hold", { text: client })}\n`);
    return standIn;
  });
  await staple.rowsWhen((rows) => rows.filter((row) => row.tool === "hold").length === 3);

  for (const standIn of standIns) standIn.child.stdin.end(`${toolCall(2, "release")}\n`);

  await Promise.all(standIns.map((standIn) => standIn.exited));
  expect(await staple.sessions()).toMatchObject([{ problems: 0 }]);
  for (const client of clients) {
    const { id } = await staple.row({ tool: "hold", client });
    expect((await staple.show(id)).came_back?.body).toContain(`"text":"${client}"`);
  }
  const seqs = (await eventsOf(staple)).map((event) => event.seq);
  expect(seqs).toEqual(seqs.map((_, index) => index + 1));
});

test("one node's feed carries another's rows live", async ({ staple }) => {
  const watcher = await staple.up((await startUpstream()).url);
  const recorder = await staple.up((await startUpstream()).url);
  const feed = begin(`${watcher.api_url}/api/v1/sessions/${recorder.session}/feed`, {
    headers: { authorization: `Bearer ${staple.token}` },
  });
  await feed.receives("\n\n");

  await post(recorder.mcp_url, toolCall(1, "elsewhere"));

  await expect.poll(() => feed.text).toContain('"tool":"elsewhere"');
});

test("a restart keeps the agent URL and the session, unless told otherwise", async ({ staple }) => {
  const upstream = await startUpstream();
  const first = await staple.up(upstream.url, ["--name", "shop"]);
  await first.stop();
  const restart = (...args: string[]) => upOnRememberedPort(staple, ...args);
  const { mcp_url, mcp_id, session } = first;

  expect(await restart(upstream.url)).toMatchObject({ mcp_url, mcp_id, session });
  expect(await restart("shop")).toMatchObject({ mcp_url, mcp_id, session });
  const afresh = await restart("shop", "--new-session");
  expect(afresh).toMatchObject({ mcp_url, mcp_id });
  expect(afresh.session).not.toBe(session);
});

test.for([[[]], [["--new-session"]]])(
  "a client keeps its name across a restart with the flags %j",
  async ([flags], { staple }) => {
    const session = { "mcp-session-id": "session-1" };
    const upstream = await startUpstream((exchange) =>
      exchange.answer(exchange.body.includes("initialize") ? hello : toolResult(0), 200, session),
    );
    const first = await staple.up(upstream.url);
    await post(first.mcp_url, initialize("claude-code"));
    await first.stop();

    const second = await staple.up(upstream.url, flags);
    await post(second.mcp_url, toolCall(0, "echo"), session);

    expect(await staple.row({ tool: "echo" })).toMatchObject({ client: "Claude Code" });
  },
);

test("a second node for one server takes another port, and the first URL still comes back", async ({
  staple,
}) => {
  const upstream = await startUpstream();
  const first = await staple.up(upstream.url);
  const second = await upOnRememberedPort(staple, upstream.url);
  await first.stop();

  const third = await upOnRememberedPort(staple, upstream.url);

  expect(second.session).toBe(first.session);
  expect(second.mcp_url).not.toBe(first.mcp_url);
  expect(third.mcp_url).toBe(first.mcp_url);
});

test("the data folder is private, whatever the umask", async ({ staple }) => {
  const home = join(staple.home, "made/by/staple");
  const up = [stapleBinary, "up", (await startUpstream()).url, "--port", "0", "--ui-port", "0"];
  const node = new Program(shell('umask 0; exec "$@"', ...up), { env: { STAPLE_HOME: home } });
  await node.printed(/Agent URL/);

  const entries = [home, ...entriesUnder(home)];

  expect(entries).toContain(join(home, "staple.db-wal"));
  expect(entries.filter((entry) => statSync(entry).mode & 0o077)).toEqual([]);
});
