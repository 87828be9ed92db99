// `login`, `logout` and `tunnels`, and the commands that read from a relay.

import {
  type Account,
  echo,
  echoStatus,
  expect,
  leaks,
  nothingPending,
  onTerminal,
  openTunnel,
  PASSWORD,
  Program,
  parseJsonLines,
  post,
  Relay,
  type Row,
  Staple,
  stapleBinary,
  startUpstream,
  statusOf,
  type Tunnel,
  test,
  toolCall,
  untilLive,
} from "./rig/index.ts";

async function namedTokens(user: Account) {
  const { tokens } = await user.json<{ tokens: { name: string | null }[] }>("GET", "/tokens");
  return tokens.filter(({ name }) => name !== null);
}

test("after `login` a machine needs no variable, and `logout` revokes its token", async ({
  relay,
  staple,
}) => {
  const ann = await relay.addUser("ann");
  const login = ["login", relay.url, "--name", "ann", "--password-stdin"];

  expect((await staple.run(login, { input: "not the password\n" })).code).toBe(3);
  for (const _time of [1, 2]) {
    expect((await staple.run(login, { input: `${PASSWORD}\n` })).code).toBe(0);
  }

  expect(await namedTokens(ann)).toHaveLength(1);
  const up = staple.start(["up", (await startUpstream()).url, "--relay", `${relay.url}/`]);
  const [url] = await up.printed(/http:\/\/\w{26}\.localhost:\d+\/\w{26}\/mcp/);
  expect(await echoStatus(url)).toBe(200);

  expect((await staple.run(["logout", relay.url])).code).toBe(0);
  expect((await up.exited).code).toBe(3);
  expect(await namedTokens(ann)).toEqual([]);
  expect((await staple.run(["tunnels", "--relay", relay.url])).stderr).toContain("staple login");
});

test("at a terminal, `login` asks, and does not show the password", async ({ relay, staple }) => {
  await relay.addUser("ann");
  const login = new Program(onTerminal([stapleBinary, "login", relay.url]), { env: staple.env });

  await login.printed(/name: $/i);
  login.child.stdin.write("ann\n");
  await login.printed(/password: $/i);
  login.child.stdin.write(`${PASSWORD}\n`);

  const { code, stdout } = await login.exited;
  expect([code, stdout.includes(PASSWORD)]).toEqual([0, false]);
  expect((await staple.run(["tunnels", "--relay", relay.url])).code).toBe(0);
});

test("a token is checked, stored sealed, and sent to its own relay alone", async ({ staple }) => {
  const operator = new Staple("planted-token-of-the-relay");
  const [relay, another] = [await Relay.start({ staple: operator }), await startUpstream()];
  const login = (input: string) => staple.run(["login", relay.url, "--token-stdin"], { input });

  expect((await login("wrong\n")).code).toBe(3);
  const { code, stdout, stderr } = await login(`${operator.token}\n`);

  expect(code).toBe(0);
  expect(await staple.json(["tunnels", "--relay", relay.url])).toEqual([]);
  await staple.run(["tunnels", "--relay", `http://localhost:${another.port}`]);
  const sent = JSON.stringify(another.received.map(({ request }) => request.headers));
  expect(leaks(staple, stdout, stderr, sent)).toEqual([]);
});

test("`tunnels` lists the user's, connected or not", async ({ relay, developer }) => {
  const open = await openTunnel(developer, undefined, ["--name", "open"]);
  const closed = await openTunnel(developer, undefined, ["--name", "closed"]);
  await closed.node.stop();
  await untilLive(relay.owner, closed.node, false);

  const tunnels = await developer.json<Tunnel>(["tunnels"]);

  expect(tunnels.sort((a, b) => a.slug.localeCompare(b.slug))).toMatchObject([
    { slug: "closed", live: false, tunnel_url: closed.url },
    { slug: "open", live: true, tunnel_url: open.url },
  ]);
  expect((await developer.run(["tunnels"])).stdout).toContain(open.url);
  expect(await developer.run(["tunnels", "rotate", "missing"])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("missing"),
  });
});

test("`log`, `show` and `export` print from a relay what they print beside it", async ({
  relay,
  developer,
}) => {
  const { node, url } = await openTunnel(developer);
  await Promise.all([echo(url), post(url, toolCall(2, "other")), statusOf(url, "/admin")]);
  const rows = await developer.rowsWhen((rows) => rows.length === 3 && nothingPending(rows));

  for (const args of [
    ["log"],
    ["log", node.session, "--json"],
    ["log", "--problems"],
    ["log", "--tool", "other"],
    ["show", rows[0].id],
    ["show", rows[0].id, "--json"],
    ["export", "--format", "har"],
  ]) {
    const [remote, beside] = await Promise.all([developer.run(args), relay.staple.run(args)]);
    expect(remote, args.join(" ")).toMatchObject({ code: 0, stdout: beside.stdout });
  }
  expect(await developer.sessions()).toMatchObject([
    { id: node.session, attempts: 3, problems: 1 },
  ]);
  expect(await developer.run(["show", "zzzz-1"])).toMatchObject({ code: 2, stdout: "" });
});

test("`log --follow` goes on with a relay's new rows", async ({ relay, developer }) => {
  const { url } = await openTunnel(developer);
  await echo(url);
  const log = developer.start(["log", "--follow", "--json", "--relay", relay.url]);
  await log.printed(/"tool":"echo"/);

  await post(url, toolCall(2, "later"));

  await log.printed(/"tool":"later".*\n/);
  expect(parseJsonLines<Row>(log.stdout).at(-1)?.tool).toBe("later");
});

test("a replay takes edits, and goes to the tunnel's server alone", async ({ developer }) => {
  const { upstream, url } = await openTunnel(developer);
  await echo(url);
  const { id } = await developer.row({ tool: "echo" });

  const { row } = await developer.replay(id, "size=9007199254740993");

  expect((await developer.show(row.id)).arguments).toContain("9007199254740993");
  expect(await developer.run(["replay", id, "--on", upstream.url])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("--on"),
  });
});
