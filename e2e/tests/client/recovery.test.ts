// A server that restarts, crashes or hangs: the real cause is given, the next call just works, and
// no call is sent twice.

import { startGuarded } from "../../servers/guarded/guarded.ts";
import {
  arrivalOf,
  callsOf,
  connections,
  expect,
  isRunning,
  LEGACY,
  MODERN,
  Playground,
  problems,
  reach,
  result,
  said,
  signIn,
  smallOrder,
  startEverything,
  startUpstream,
  test,
} from "./rig/index.ts";

const ORDERED = "Ordered 1 × stapler for 900 cents";

test.for(connections)(
  "%s, %s: a hang, a crash in mid-call and a restart between calls",
  async ([transport, revision], { staple, shop }) => {
    const { peer, target } = await reach(shop, transport);
    const playground = await Playground.of(staple, target, { revision });
    const order = async () => said(await playground.execute("place_order", smallOrder));
    const newest = () => callsOf(shop, "place_order").slice(-1)[0];
    expect(await order()).toBe(ORDERED);

    expect(await playground.execute("await_delivery", {}, { timeout_ms: 800 })).toMatchObject({
      error: expect.stringContaining("said nothing for 800ms"),
      metadata: { code: "timed_out" },
    });
    expect(await order(), "after the hang").toBe(ORDERED);

    const doomed = playground.execute("await_delivery");
    process.kill((await arrivalOf(shop, "await_delivery", 2)).pid, "SIGKILL");
    await peer?.restart();
    expect(await doomed).toMatchObject({
      error: expect.stringMatching(peer ? /connection|broke off|session ended/ : /signal|SIGKILL/),
      metadata: { code: peer ? "no_answer" : "server_exited" },
    });
    expect(await order(), "after the crash").toBe(ORDERED);
    expect(callsOf(shop, "await_delivery")).toHaveLength(2);
    expect(callsOf(shop, "place_order")).toHaveLength(3);

    const [{ pid, headers }, known] = [newest(), problems(await staple.rows()).length];
    process.kill(pid, "SIGKILL");
    await (peer?.restart() ?? staple.rowsWhen((rows) => problems(rows).length > known));
    expect(await order(), "after the restart").toBe(ORDERED);
    // A try in the forgotten MCP session is refused at the door, and reaches no tool.
    const forgotten = headers["mcp-session-id"] ?? "none";
    const tries = callsOf(shop, "place_order").slice(3);
    expect(tries.filter((one) => one.headers["mcp-session-id"] !== forgotten)).toHaveLength(1);
  },
);

test("server-everything restarts unnoticed too, though it answers a dead MCP session with 400", async ({
  staple,
}) => {
  const server = await startEverything();
  const playground = await Playground.of(staple, server.url);
  await playground.execute("echo", { message: "before" });

  await server.restart();

  expect(said(await playground.execute("echo", { message: "after" }))).toBe("Echo: after");
});

test("a child that has frozen is replaced", async ({ staple, shop }) => {
  const playground = await Playground.of(staple, shop.command);
  await playground.execute("restock");
  const [{ pid }] = callsOf(shop, "restock");

  process.kill(pid, "SIGSTOP");

  const { metadata } = await playground.execute("describe_branch", {}, { timeout_ms: 300 });
  expect(metadata.code).toBe("timed_out");
  expect(said(await playground.execute("place_order", smallOrder))).toBe(ORDERED);
  expect(callsOf(shop, "describe_branch")).toEqual([]);
  await expect.poll(() => isRunning(pid)).toBe(false);
});

test.for([400, 404, 500, 503])(
  "HTTP %i from a server that still knows its client is no reason to send a call again",
  async (status, { staple }) => {
    const upstream = await startUpstream((exchange) => {
      const { id, params } = JSON.parse(exchange.body.toString());
      if (params?.name === "charge") exchange.answer("Charged, and then it went wrong", status);
      else if (id === undefined) exchange.answer("", 202);
      else exchange.answer(result(id, { protocolVersion: LEGACY, tools: [], content: [] }));
    });
    const playground = await Playground.of(staple, upstream.url, { revision: LEGACY });
    await playground.execute("greet");

    expect((await playground.execute("charge")).metadata.code).toBe("http_error");

    expect(upstream.received.filter(({ body }) => body.includes("charge"))).toHaveLength(1);
  },
);

test("a task is not begun again when its server forgets the MCP session", async ({ staple }) => {
  let sessions = 0;
  let known = "";
  const upstream = await startUpstream((exchange) => {
    const { id, method } = JSON.parse(exchange.body.toString() || "{}");
    if (method === "initialize") known = `session-${++sessions}`;
    else if (exchange.request.headers["mcp-session-id"] !== known) return exchange.answer("", 404);
    if (id === undefined) return exchange.answer("", 202);
    const tools = [{ name: "charge", inputSchema: {}, execution: { taskSupport: "optional" } }];
    const task = { taskId: "only", status: "working" };
    const answer = method === "tools/call" ? { task } : { protocolVersion: LEGACY, tools };
    exchange.answer(result(id, answer), 200, { "mcp-session-id": known });
    if (method === "tools/call") known = "";
  });
  const playground = await Playground.of(staple, upstream.url, { revision: LEGACY });
  await playground.must("POST", "/tools/refresh");

  expect(await playground.execute("charge", {}, { task: true })).toHaveProperty("error");

  const calls = upstream.received.filter(({ body }) => body.includes("tools/call"));
  expect(calls.map(({ body }) => JSON.parse(body.toString()).params.task)).toEqual([{}]);
});

test("nor when its token runs out", async ({ staple }) => {
  const server = await startGuarded();
  await signIn(staple, server);
  const playground = await Playground.of(staple, server.url, { revision: MODERN });
  let [calls, polls] = [0, 0];
  server.notebook.meddle(({ body: { id = "", method } = {} }, response, next) => {
    const answer = (fields: object) =>
      response.setHeader("content-type", "application/json").end(result(id, fields));
    if (method === "tools/call") answer({ resultType: "task", taskId: `${++calls}` });
    else if (method !== "tasks/get") next();
    else if (++polls === 1) response.writeHead(401).end();
    else answer({ status: "completed", result: { content: [] } });
  });

  expect((await playground.execute("read_note")).result).toEqual({ content: [] });

  expect({ calls, polls }).toEqual({ calls: 1, polls: 2 });
});
