// A stdio command served as Streamable HTTP: clients are kept apart, and its failures are told.

import {
  begin,
  expect,
  initialize,
  isRunning,
  legacyCaller,
  modernCaller,
  noteCodes,
  Puppet,
  post,
  send,
  shell,
  test,
  textOf,
  toolCall,
  wordsOf,
} from "../rig/index.ts";

const eras = [
  { era: "legacy", caller: legacyCaller },
  { era: "modern", caller: modernCaller },
];

test.for(eras)("two $era clients' equal ids never cross", async ({ caller }, { staple }) => {
  const puppet = new Puppet();
  const node = await staple.up(puppet.command);
  const [ann, bob] = [await caller(node.mcp_url, "ann"), await caller(node.mcp_url, "bob")];
  const replies = [ann("hold", { text: "For ann" }, 1), bob("hold", { text: "For bob" }, 1)];
  await puppet.receives("hold", 2);

  await Promise.all([ann("release", {}, 2).ended, bob("release", {}, 2).ended]);

  expect(await Promise.all(replies.map(textOf))).toEqual(["For ann", "For bob"]);
  expect(replies.map((reply) => reply.message.id)).toEqual([1, 1]);
  for (const client of ["ann", "bob"]) {
    const { id } = await staple.row({ tool: "hold", client });
    expect((await staple.show(id)).came_back?.body).toContain(`For ${client}`);
  }
});

test("two modern clients' equal progress tokens never cross", async ({ staple }) => {
  const puppet = new Puppet();
  const { mcp_url } = await staple.up(puppet.command);
  const replies = ["ann", "bob"].map((text) => modernCaller(mcp_url, text)("hold", { text }));
  await puppet.receives("hold", 2);

  modernCaller(mcp_url)("release");

  await Promise.all(replies.map((reply) => reply.ended));
  expect(replies.map((reply) => reply.messages.slice(0, -1))).toMatchObject([
    [{ params: { progressToken: "progress-1", message: "ann" } }],
    [{ params: { progressToken: "progress-1", message: "bob" } }],
  ]);
});

test("calls that share an id in one MCP session each get their own answer", async ({ staple }) => {
  const puppet = new Puppet();
  const call = await legacyCaller((await staple.up(puppet.command)).mcp_url);
  const replies = [call("hold", { text: "First" }, 1), call("hold", { text: "Second" }, 1)];
  await puppet.receives("hold", 2);

  const release = call("release", {}, 1);

  const texts = await Promise.all([...replies, release].map(textOf));
  expect(texts).toEqual(["First", "Second", "Released"]);
});

test("but for its id, a message keeps its bytes on the way in and out", async ({ staple }) => {
  const mirror = `head -n 1 | sed 's/"method":"echo","params"/"result"/'; read -r _`;
  const node = await staple.up(shell(mirror));
  const [id, value] = ["9007199254740993", '{"z":1.0, "n":18446744073709551615,"z":"\\u00e9"}'];

  const reply = await post(
    node.mcp_url,
    `{"jsonrpc":"2.0","id":${id},"method":"echo","params":${value}}`,
  );

  expect(reply.text).toContain(`{"jsonrpc":"2.0","id":${id},"result":${value}}`);
});

test("a body of several lines reaches the child as one message", async ({ staple }) => {
  const node = await staple.up(new Puppet().command);
  const pretty = JSON.stringify(JSON.parse(toolCall(1, "echo", { text: "a\nb" })), null, 2);

  const reply = await post(node.mcp_url, pretty.replaceAll("\n", "\r\n"));

  expect(reply.message.result.content[0].text).toBe("a\nb");
});

test.for(eras)(
  "a crash fails the $era call in flight, with the exit code and the last stderr",
  async ({ caller }, { staple }) => {
    const node = await staple.up(new Puppet().command);
    const reply = (await caller(node.mcp_url))("crash", { text: "Out of cheese" });

    await reply.ended;

    expect(reply.message).toHaveProperty("error");
    const row = await staple.row({ tool: "crash" });
    expect(row.outcome).toBe("failed");
    expect(wordsOf(row)).toContain("exited with code 7");
    expect(wordsOf(row)).toContain("Out of cheese");
    expect(await textOf((await caller(node.mcp_url))("echo", { text: "Back" }))).toBe("Back");
  },
);

test("a command that dies as it starts fails the handshake, and says why", async ({ staple }) => {
  const node = await staple.up(shell("echo 'No module named shop' >&2; exit 1"));

  const reply = await post(node.mcp_url, initialize("my-client"));

  expect(reply.message).toHaveProperty("error");
  const row = await staple.row({ method: "initialize", outcome: "failed" });
  expect(wordsOf(row)).toContain("No module named shop");
});

test("stray stdout gets a row, and spares the call", async ({ staple }) => {
  const call = await legacyCaller((await staple.up(new Puppet().command)).mcp_url);

  expect(await textOf(call("print", { text: "Server ready!" }))).toBe("Printed");

  const stray = await staple.row({ outcome: "failed" });
  expect(noteCodes(stray)).toEqual(["stray_stdout"]);
  expect(JSON.stringify(await staple.show(stray.id))).toContain("Server ready!");
  expect(await staple.row({ tool: "print" })).toMatchObject({ outcome: "ok" });
});

test("at the limit of children, the longest idle one ends", async ({ staple }) => {
  const env = { STAPLE_MAX_CHILDREN: "2" };
  const node = await staple.up(new Puppet().command, [], { env });
  const [older, newer] = [await legacyCaller(node.mcp_url), await legacyCaller(node.mcp_url)];
  const idlePid = Number(await textOf(newer("pid")));
  await older("pid").ended;

  await legacyCaller(node.mcp_url);

  await expect.poll(() => isRunning(idlePid)).toBe(false);
  const [gone, kept] = [newer("pid"), older("pid")];
  await Promise.all([gone.ended, kept.ended]);
  expect([gone.status, kept.status]).toEqual([404, 200]);
});

test("when all children are busy, a newcomer gets 503 and the row names the limit", async ({
  staple,
}) => {
  const puppet = new Puppet();
  const node = await staple.up(puppet.command, [], { env: { STAPLE_MAX_CHILDREN: "1" } });
  const call = await legacyCaller(node.mcp_url);
  const held = call("hold", { text: "Undisturbed" }, 1);
  await puppet.receives("hold");

  expect((await post(node.mcp_url, initialize("newcomer"))).status).toBe(503);

  expect(wordsOf(await staple.row({ client: "newcomer" }))).toContain("STAPLE_MAX_CHILDREN");
  call("release", {}, 2);
  expect(await textOf(held)).toBe("Undisturbed");
});

test("a modern client that hangs up cancels its own call, and no other", async ({ staple }) => {
  const puppet = new Puppet();
  const call = modernCaller((await staple.up(puppet.command)).mcp_url);
  const patient = call("hold", { text: "Kept" }, 1);
  await puppet.receives("hold");
  const impatient = call("hold", { text: "Dropped" }, 1);
  const [, second] = await puppet.receives("hold", 2);

  impatient.hangUp();

  const cancellations = await puppet.receives("notifications/cancelled");
  expect(cancellations.map(({ params }) => params.requestId)).toEqual([second.id]);
  expect(await staple.row({ outcome: "cancelled" })).toMatchObject({ tool: "hold" });
  call("release", {}, 2);
  expect(await textOf(patient)).toBe("Kept");
});

test("a child that closes its stdout fails the call that it can no longer answer", async ({
  staple,
}) => {
  const node = await staple.up(shell("read -r _; exec >&-; read -r _"));

  const reply = begin(node.mcp_url, { body: toolCall(1, "echo") });

  expect(await staple.row({ tool: "echo" })).toMatchObject({ outcome: "failed" });
  await reply.ended;
  expect(reply.message).toHaveProperty("error");
});

test("ending an MCP session ends its child, and is no problem", async ({ staple }) => {
  const node = await staple.up(new Puppet().command);
  const hello = await post(node.mcp_url, initialize("my-client"));
  const headers = { "mcp-session-id": hello.headers["mcp-session-id"] };
  const pid = Number(await textOf(await post(node.mcp_url, toolCall(1, "pid"), headers)));

  await send(node.mcp_url, { method: "DELETE", headers });

  await expect.poll(() => isRunning(pid)).toBe(false);
  await node.stop();
  expect(await staple.rows("--problems")).toEqual([]);
});
