// What a person reads: the start-up message, the ticker and the log, in colour only where wanted.

import {
  byHand,
  expect,
  hello,
  initialize,
  notification,
  onTerminal,
  Puppet,
  parseJsonLines,
  post,
  type Row,
  request,
  result,
  rpcError,
  run,
  type Sending,
  type Staple,
  send,
  stapleBinary,
  startUpstream,
  test,
  toolCall,
  toolResult,
} from "../rig/index.ts";

const ESCAPE = "\x1b";

/** `staple up` as a person starts it, before a server that the test answers for. */
async function upInPlainText(staple: Staple, ...flags: string[]) {
  const upstream = await startUpstream(byHand);
  const ports = ["--port", "0", "--ui-port", "0"];
  const program = staple.start(["up", upstream.url, "--no-probe", ...ports, ...flags]);
  const [, url] = await program.printed(/Agent URL +(\S+)\n.*Ctrl-C/s);
  const exchange = async (sending: Sending, answer: string, status = 200) => {
    const reply = send(url, sending);
    (await upstream.next()).answer(answer, status);
    await reply;
  };
  return { upstream, program, url, exchange };
}

async function recordOneOfEach(staple: Staple): Promise<void> {
  const input = [toolCall(1, "echo", { text: "Fine" }), toolCall(2, "crash", { text: "Oops" })];
  await staple.run(["stdio", "--", ...new Puppet().command], { input: `${input.join("\n")}\n` });
}

test("the start-up message says what to paste where", async ({ staple }) => {
  const { upstream, program, url } = await upInPlainText(staple, "--name", "shop");

  const [{ id }] = await staple.sessions();
  expect(program.stdout).toContain(upstream.url);
  expect(program.stdout).toContain(`claude mcp add --transport http shop ${url}`);
  expect(program.stdout).toMatch(new RegExp(`http://\\S+/s/${id}#\\S+`));
});

test("the ticker prints each half under its glyph", async ({ staple }) => {
  const { program, exchange } = await upInPlainText(staple, "--allow-path", "/health");
  const headers = { "user-agent": "Claude-User" };
  const tools = ["a", "b", "place_order"].map((name) => ({
    name,
    inputSchema: { type: "object" },
  }));
  const rpc = (body: string, answer: string, status?: number) =>
    exchange({ body, headers }, answer, status);

  await rpc(initialize("claude-ai"), hello);
  await rpc(notification("notifications/initialized"), "", 202);
  await rpc(request(0, "tools/list"), result(0, { tools }));
  await rpc(toolCall(0, "place_order"), toolResult(0));
  await rpc(toolCall(0, "place_order"), toolResult(0, "Sold out", true));
  await rpc(request(0, "ping"), rpcError(0, -32603, "Oops"));
  await exchange({ path: "/health" }, "fine");
  await rpc("gibberish", "", 202);

  await program.printed(/OPAQUE/);
  const lines = [...program.stdout.matchAll(/^\d\d:\d\d:\d\d +(\S+) +(.*)/gm)];
  const expected = [
    ["INIT", "Claude.ai plugged in"],
    ["INIT←", "Your server said hello back"],
    ["NOTIF", "Claude.ai sent notifications/initialized"],
    ["LIST", "Claude.ai asked what's available"],
    ["LIST←", "Found 3 tools · looked around"],
    ["CALL", "Claude.ai tried place_order"],
    ["CALL←", "It worked · worked"],
    ["CALL", "Claude.ai tried place_order"],
    ["CALL←", "That call came back with a problem · hmm, that broke"],
    ["RPC", "Claude.ai called ping"],
    ["ERROR", "Your server returned an error"],
    ["HTTP", "GET /health"],
    ["HTTP←", "200"],
    ["OPAQUE", "Something happened"],
  ];
  expect(lines.slice(0, expected.length).map(([, glyph, text]) => [glyph, text])).toEqual(
    expected.map(([glyph, text]) => [glyph, expect.stringContaining(text)]),
  );
  expect(program.stdout).not.toContain(ESCAPE);
});

test("--quiet leaves the ticker out", async ({ staple }) => {
  const { program, exchange } = await upInPlainText(staple, "--quiet");
  await exchange({ body: toolCall(1, "place_order") }, toolResult(1));
  await staple.row({ tool: "place_order" });

  expect((await program.stop()).stdout).not.toContain("place_order");
});

test("agents are served on when nobody reads the ticker any more", async ({ staple }) => {
  const node = await staple.up((await startUpstream()).url);
  node.program.child.stdout.destroy();

  for (const tool of ["first", "second", "third"]) {
    await post(node.mcp_url, toolCall(1, tool));
    await staple.row({ tool });
  }

  expect((await node.stop()).code).toBe(0);
});

test("a ticker that is held up holds up neither agents nor a stop", async ({ staple }) => {
  const node = await staple.up((await startUpstream()).url);
  node.program.child.stdout.pause();
  const calls = Array.from({ length: 500 }, (_, id) => toolCall(id, "echo"));
  await post(node.mcp_url, `[${calls}]`);
  await staple.row({ tool: "echo" });

  await post(node.mcp_url, toolCall(1, "later"));
  await staple.row({ tool: "later" });
  node.program.child.kill("SIGINT");

  await expect.poll(() => node.program.child.exitCode).toBe(0);
});

test("colour is for terminals, and never with NO_COLOR", async ({ staple }) => {
  await recordOneOfEach(staple);
  const log = [stapleBinary, "log"];
  const isColoured = async (command: string[], NO_COLOR?: string) => {
    const { stdout } = await run(command, { env: { ...staple.env, TERM: "xterm", NO_COLOR } });
    expect(stdout).toContain("tried crash");
    return stdout.includes(ESCAPE);
  };

  expect(await isColoured(onTerminal(log))).toBe(true);
  expect(await isColoured(onTerminal(log), "1")).toBe(false);
  expect(await isColoured(onTerminal([...log, "--json"]))).toBe(false);
  expect(await isColoured(log)).toBe(false);
});

test("escape sequences from an agent or a server stay text", async ({ staple }) => {
  const sequences = `${ESCAPE}[2J${ESCAPE}]0;title\x07\u009b31m\r\b\u202e`;
  const { program, exchange } = await upInPlainText(staple, "--name", "shop");
  const headers = { "user-agent": "agent\x9b31m" };
  await exchange({ body: initialize(`name${sequences}`) }, `page${sequences}`, 500);
  await exchange({ body: request(1, `method${sequences}`) }, rpcError(1, -32603, sequences));
  await exchange(
    { body: toolCall(1, `tool${sequences}`), headers },
    toolResult(1, sequences, true),
  );
  await program.printed(/came back with a problem/);

  const commands = [["log"], ["log", "--json"], ["export"]];
  for (const { id } of await staple.rows()) commands.push(["show", id], ["show", id, "--json"]);
  const exits = await Promise.all([program.stop(), ...commands.map((args) => staple.run(args))]);

  for (const { stdout } of exits) {
    expect(stdout).toContain("[2J");
    expect(stdout.replaceAll("\n", "")).not.toMatch(/[\p{Cc}\u202e]/u);
  }
});

test("`log --follow` prints a row again when it changes", async ({ staple }) => {
  const upstream = await startUpstream(byHand);
  const node = await staple.up(upstream.url);
  const follower = staple.start(["log", "--follow", "--json"]);
  const reply = post(node.mcp_url, toolCall(1, "slow"));
  await follower.printed(/"pending".*\n/);

  (await upstream.next()).answer(toolResult(1));

  await reply;
  await follower.printed(/"ok".*\n/);
  const [before, after] = parseJsonLines<Row>(follower.stdout);
  expect(before).toMatchObject({ outcome: "pending", latency_ms: null, outcome_text: null });
  expect(after).toMatchObject({ id: before.id, outcome: "ok", latency_ms: expect.any(Number) });
});

test("`log --problems` keeps only the rows that failed", async ({ staple }) => {
  await recordOneOfEach(staple);

  expect((await staple.rows()).map((row) => row.tool)).toEqual(["echo", "crash"]);
  expect(await staple.rows("--problems")).toMatchObject([{ tool: "crash", outcome: "failed" }]);
});

test("`sessions delete` removes one session, and leaves the others", async ({ staple }) => {
  await recordOneOfEach(staple);
  await recordOneOfEach(staple);
  const [doomed, kept] = await staple.sessions();

  expect((await staple.run(["sessions", "delete", doomed.id])).code).toBe(0);

  expect(await staple.sessions()).toEqual([kept]);
  expect(await staple.rows()).toHaveLength(2);
  expect((await staple.run(["log", doomed.id])).code).toBe(2);
});

test("a node whose session is deleted records into a new one", async ({ staple }) => {
  const node = await staple.up((await startUpstream()).url);
  await post(node.mcp_url, toolCall(1, "before"));
  await staple.row({ tool: "before" });

  await staple.run(["sessions", "delete", node.session]);
  await post(node.mcp_url, toolCall(2, "after"));

  await node.stop();
  expect(await staple.rows()).toMatchObject([{ tool: "after", outcome: "ok" }]);
});
