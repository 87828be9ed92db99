// Requests find their own answers and their client's name, however ids are used.

import {
  byHand,
  expect,
  hello,
  initialize,
  modernCaller,
  notification,
  post,
  request,
  rpcError,
  send,
  sse,
  startUpstream,
  test,
  toolCall,
  toolResult,
} from "../rig/index.ts";

const session = { "mcp-session-id": "session-1" };

test("each member of a batch has a row, in whatever order it is answered", async ({ staple }) => {
  const answers = `[${toolResult(3, "No", true)},${toolResult(1)}]`;
  const upstream = await startUpstream((exchange) =>
    exchange.stream().end(sse(answers) + sse(rpcError(2, -32603, "Oops"))),
  );
  const node = await staple.up(upstream.url);
  const members = [toolCall(1, "a"), notification("note"), toolCall(2, "b"), toolCall(3, "c")];

  await post(node.mcp_url, `[${members}]`);

  await node.stop();
  const rows = await staple.rows();
  expect(rows).toMatchObject([
    { tool: "a", outcome: "ok" },
    { method: "note", outcome: "ok" },
    { tool: "b", outcome: "failed", outcome_text: "Your server returned an error" },
    { tool: "c", outcome: "failed", outcome_text: "That call came back with a problem" },
  ]);
  expect(new Set(rows.map((row) => row.id)).size).toBe(4);
});

test("calls that share an id and an MCP session each get their own answer", async ({ staple }) => {
  const upstream = await startUpstream(byHand);
  const node = await staple.up(upstream.url);
  const calls = [];
  for (const tool of ["a", "b", "c"]) {
    const reply = post(node.mcp_url, toolCall(1, tool), session);
    calls.push({ tool, reply, exchange: await upstream.next() });
  }

  for (const { tool, reply, exchange } of [calls[1], calls[2], calls[0]]) {
    exchange.answer(toolResult(1, `For ${tool}`, tool === "b"));
    await reply;
  }

  await node.stop();
  const rows = await staple.rows();
  expect(rows.map((row) => row.outcome)).toEqual(["ok", "failed", "ok"]);
  for (const { id, tool } of rows) {
    expect((await staple.show(id)).came_back?.body).toContain(`For ${tool}`);
  }
});

test("ids are told apart by their type and by their last digit", async ({ staple }) => {
  const ids = ["1", '"1"', "9007199254740992", "9007199254740993"];
  const withId = (id: string, message: string) => message.replace('"id":0', `"id":${id}`);
  const answers = ids.map((id, index) => withId(id, toolResult(0, "Done", index % 2 === 1)));
  const upstream = await startUpstream((exchange) => exchange.answer(`[${answers.toReversed()}]`));
  const node = await staple.up(upstream.url);

  await post(node.mcp_url, `[${ids.map((id) => withId(id, toolCall(0, "echo")))}]`);

  await node.stop();
  expect((await staple.rows()).map((row) => row.outcome)).toEqual(["ok", "failed", "ok", "failed"]);
});

test("an answer that nobody asked for has a row of its own", async ({ staple }) => {
  const upstream = await startUpstream((exchange) =>
    exchange.stream().end(sse(toolResult(99)) + sse(toolResult(1))),
  );
  const node = await staple.up(upstream.url);

  await post(node.mcp_url, toolCall(1, "echo"));

  await node.stop();
  expect(await staple.rows()).toMatchObject([
    { tool: "echo", outcome: "ok" },
    { glyph: "ORPHAN", outcome: "failed" },
  ]);
});

test("a rejection with no id belongs to the call that drew it", async ({ staple }) => {
  const rejection = rpcError(null, -32600, "Bad request");
  const upstream = await startUpstream((exchange) => exchange.answer(rejection, 400));
  const node = await staple.up(upstream.url);

  await post(node.mcp_url, toolCall(1, "echo"));

  await node.stop();
  expect(await staple.rows()).toMatchObject([{ tool: "echo", outcome: "failed" }]);
});

test("errors that are the protocol working as designed are benign", async ({ staple }) => {
  const upstream = await startUpstream(byHand);
  const node = await staple.up(upstream.url);
  const unknown = rpcError(1, -32601, "Method not found");
  const cases = [
    ["benign", { body: request(1, "prompts/list") }, 200, unknown],
    ["benign", { body: request(1, "ping"), headers: session }, 404, ""],
    ["benign", { body: request(1, "tools/list") }, 401, ""],
    ["benign", { method: "GET" }, 405, ""],
    ["benign", { path: "/.well-known/oauth-protected-resource" }, 404, ""],
    ["failed", { body: toolCall(1, "echo") }, 200, unknown],
    ["failed", { body: toolCall(1, "echo"), headers: session }, 404, ""],
    ["failed", { body: toolCall(1, "echo") }, 401, ""],
    ["failed", { body: request(1, "ping") }, 500, ""],
    ["failed", { body: request(1, "ping") }, 406, ""],
    ["failed", { body: initialize("my-client") }, 404, "Cannot POST /mcp"],
  ] as const;

  for (const [, sending, status, answer] of cases) {
    const reply = send(node.mcp_url, sending);
    (await upstream.next()).answer(answer, status);
    await reply;
  }

  await node.stop();
  expect(await staple.rows()).toMatchObject(cases.map(([outcome]) => ({ outcome })));
});

test("each row names the client that made it", async ({ staple }) => {
  let sessions = 0;
  const upstream = await startUpstream((exchange) => {
    const opens = exchange.body.includes("initialize");
    const headers = opens ? { "mcp-session-id": `session-${++sessions}` } : {};
    exchange.answer(opens ? hello : toolResult(1), 200, headers);
  });
  const { mcp_url, stop } = await staple.up(upstream.url);
  const call = (headers: Record<string, string>) => post(mcp_url, toolCall(1, "echo"), headers);

  await post(mcp_url, initialize("cursor-vscode"));
  await post(mcp_url, initialize("home-made"));
  await call({ "mcp-session-id": "session-1", "user-agent": "node" });
  await call({ "mcp-session-id": "session-2" });
  await call({ "user-agent": "Claude-User" });
  await call({ "user-agent": "Claude-User", "x-anthropic-client": "ClaudeCode" });
  await call({ "user-agent": "openai-mcp/1.0.0 (Codex)" });
  await call({ "user-agent": "curl/8.5.0" });
  await modernCaller(mcp_url, "gemini-cli-mcp-client")("echo").ended;

  await stop();
  const rows = await staple.rows();
  expect(rows.map((row) => row.text)).toEqual([
    "Cursor plugged in",
    "home-made plugged in",
    ...["Cursor", "home-made", "Claude.ai", "Claude Code", "Codex", "curl", "Gemini"].map(
      (client) => `${client} tried echo`,
    ),
  ]);
});
