// A server that stalls, resets or never ends harms only its own call.

import { once } from "node:events";
import { type AddressInfo, createServer, type Socket } from "node:net";
import { onTestFinished } from "vitest";
import {
  BEYOND_THE_CAP,
  begin,
  byHand,
  countBytes,
  expect,
  Flood,
  MIB,
  noteCodes,
  nothingPending,
  obliging,
  openPost,
  post,
  run,
  startUpstream,
  test,
  toolCall,
  toolResult,
  unreadResponse,
  whenStalled,
} from "./rig/index.ts";

const env = { STAPLE_MAX_MESSAGE_MIB: "1" };

test("answers that stall halfway hold up neither other calls nor a stop", async ({ staple }) => {
  const start = toolResult(1).slice(0, 30);
  const upstream = await startUpstream((exchange) => {
    if (!exchange.body.includes("stalls")) return obliging(exchange);
    exchange.response.writeHead(200, { "content-type": "application/json" }).write(start);
  });
  const node = await staple.up(upstream.url, ["--quiet"]);
  const stalled = Array.from({ length: 50 }, () =>
    begin(node.mcp_url, { body: toolCall(1, "stalls") }),
  );
  await Promise.all(stalled.map((reply) => reply.receives(start)));

  expect((await post(node.mcp_url, toolCall(2, "echo"))).text).toBe(toolResult(2));

  await staple.row({ tool: "echo", outcome: "ok" });
  expect(await staple.rows("--outcome", "pending")).toHaveLength(stalled.length);
  expect((await node.stop()).code).toBe(0);
  expect(await Promise.all(stalled.map((reply) => reply.ended))).not.toContain("complete");
  expect(await staple.rows()).toSatisfy(nothingPending);
});

test("a server that never reads slows the sender, and is not buffered for", async ({ staple }) => {
  const sockets: Socket[] = [];
  const deaf = createServer({ pauseOnConnect: true }, (socket) => sockets.push(socket));
  onTestFinished(() => {
    for (const socket of sockets) socket.destroy();
    deaf.close();
  });
  await once(deaf.listen(0, "127.0.0.1"), "listening");
  const target = `127.0.0.1:${(deaf.address() as AddressInfo).port}/mcp`;
  const node = await staple.up(target, ["--quiet"], { env });
  const request = openPost(node.mcp_url);

  const flood = new Flood(request, BEYOND_THE_CAP);

  const isAlive = async () => expect((await node.api("/api/v1/sessions")).status).toBe(200);
  expect(await whenStalled(() => flood.bytes, isAlive)).toBeLessThan(64 * MIB);
  request.destroy();
  expect((await node.stop()).code).toBe(0);
});

test("a reset before any answer is a 502, and the call is not sent again", async ({ staple }) => {
  const upstream = await startUpstream((exchange) => {
    if (exchange.body.includes("resets")) exchange.response.socket?.resetAndDestroy();
    else obliging(exchange);
  });
  const node = await staple.up(upstream.url, ["--quiet"]);

  // The first leaves a connection to be reused, whose reset would tempt a proxy to retry.
  const statuses = [];
  for (const tool of ["echo", "resets", "echo"]) {
    statuses.push((await post(node.mcp_url, toolCall(1, tool))).status);
  }

  await node.stop();
  expect(statuses).toEqual([200, 502, 200]);
  expect(upstream.received).toHaveLength(3);
  expect(await staple.rows()).toMatchObject([
    { outcome: "ok" },
    { outcome: "failed", notes: [{ code: "connection_lost", blame: "server" }] },
    { outcome: "ok" },
  ]);
});

test.for([
  { what: "a JSON body", type: "application/json", start: '{"jsonrpc":"2.0","id":1,"result":"' },
  { what: "an SSE event", type: "text/event-stream", start: "data: " },
])("$what that outgrows memory passes whole", async ({ type, start }, { staple }) => {
  const upstream = await startUpstream(byHand);
  const node = await staple.up(upstream.url, ["--quiet"], { env });
  const received = unreadResponse(node.mcp_url, toolCall(1, "endless")).then(countBytes);
  const { response } = await upstream.next();

  response.writeHead(200, { "content-type": type }).write(start);
  await new Flood(response, BEYOND_THE_CAP).done;
  response.end("\n\n");

  expect(await received).toBe(start.length + BEYOND_THE_CAP + 2);
  expect((await node.stop()).code).toBe(0);
  expect((await staple.rows()).flatMap(noteCodes)).toContain("recorded_cut");
});

test("a line on stdout that outgrows memory passes whole", async ({ staple }) => {
  const server = ["head", "-c", String(BEYOND_THE_CAP), "/dev/zero"];
  const counted = ["bash", "-o", "pipefail", "-c", '"$@" | wc -c', "bash"];

  const exit = await run([...counted, ...staple.command(["stdio", "--", ...server])], {
    env: { ...staple.env, ...env },
  });

  expect(exit).toMatchObject({ code: 0, stdout: `${BEYOND_THE_CAP}\n` });
  expect((await staple.rows()).flatMap(noteCodes)).toContain("recorded_cut");
});
