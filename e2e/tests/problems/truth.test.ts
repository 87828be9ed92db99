// What Staple says when a client has left, a server is down, or a node or a session is gone.

import { onTestFinished } from "vitest";
import { listenFaulty, probe } from "../probe/rig/index.ts";
import {
  begin,
  call,
  connect,
  type Exchange,
  expect,
  read,
  request,
  sse,
  startUpstream,
  startWorkshop,
  test,
  toolCall,
  waitFor,
} from "./rig/calls.ts";

test("a probe while the server is down hides no fix, and makes no finding new", async ({
  staple,
}) => {
  let server = await listenFaulty({ fault: "noPing" });
  const { url } = server;
  const probedAfterOutage = async (variant: Parameters<typeof listenFaulty>[0]) => {
    await server.close();
    expect((await probe(staple, url)).fixed).toEqual([]);
    server = await listenFaulty(variant, Number(new URL(url).port));
    return probe(staple, url);
  };
  await probe(staple, url);

  const unchanged = await probedAfterOutage({ fault: "noPing" });
  expect(unchanged.findings).toMatchObject([{ code: "ping_failed", new: false }]);
  const mended = await probedAfterOutage({});
  expect(mended.fixed.map(({ code }) => code)).toContain("ping_failed");
});

test("two clients with one User-Agent on a stateless server cannot be told apart", async ({
  staple,
}) => {
  const node = await staple.up((await startWorkshop()).url);
  const clients = [];
  for (const name of ["first", "second"]) clients.push(await connect(node.mcp_url, { name }));
  for (const client of clients) await client.callTool({ name: "pay" });
  await staple.rowsWhen((rows) => rows.length === 2, "--tool", "pay", "--outcome", "ok");

  const seen = await read<{ clients: { indistinct: string; divergence: unknown }[] }>(
    node,
    `/sessions/${node.session}/clients`,
  );
  expect(seen.clients.length).toBeGreaterThan(1);
  for (const { indistinct, divergence } of seen.clients) {
    expect(indistinct).toMatch(/^(first and second|second and first) cannot be told apart/);
    expect(divergence).toBeNull();
  }
  expect(JSON.stringify(seen)).not.toContain("not_reached");
});

test("a server's questions stop waiting once the client has left", async ({ staple }) => {
  const form = { message: "Why?", requestedSchema: { type: "object", properties: {} } };
  const server = await startUpstream((exchange) => {
    const questions = [request("p", "ping"), request("e", "elicitation/create", form)];
    exchange.stream().write(questions.map(sse).join(""));
  });
  const node = await staple.up(server.url);
  const replies = [
    begin(node.mcp_url, { headers: { "mcp-session-id": "listening" } }),
    begin(node.mcp_url, { headers: { "mcp-session-id": "calling" }, body: toolCall(1, "ask") }),
  ];
  for (const reply of replies) {
    await reply.receives("Why?");
    reply.hangUp();
  }

  const waiting = async () => {
    const asked = (await staple.rows()).filter(({ method }) => /ping|elicit/.test(`${method}`));
    return asked.map(({ outcome }) => outcome === "pending");
  };
  await expect.poll(waiting, { timeout: 10_000 }).toEqual([false, false, false, false]);
});

test("a replay keeps its time limit and its verdict, whatever becomes of the node or the session", async ({
  staple,
}) => {
  const server = await startWorkshop(() => "The till is shut");
  const node = await staple.up(server.url);
  const failed = await call(node, "pay");

  node.program.child.kill("SIGSTOP");
  onTestFinished(() => void node.program.child.kill("SIGCONT"));
  const began = Date.now();
  const late = await staple.run(["replay", failed.id, "--timeout", "1s"]);
  expect(Date.now() - began).toBeLessThan(20_000);
  expect(late).toMatchObject({ code: 3, stderr: expect.stringContaining("did not answer in 1s") });
  node.program.child.kill("SIGCONT");
  await node.stop();

  let release: (() => void) | undefined;
  server.fault = (_, exchange) => {
    const answer = exchange.answer.bind(exchange);
    exchange.answer = (...parts: Parameters<Exchange["answer"]>) => {
      release = () => answer(...parts);
    };
    return undefined;
  };
  const replay = staple.run(["replay", failed.id]);
  const answer = await waitFor("the replay to arrive", () => release);
  await staple.json(["sessions", "delete", node.session]);
  answer();
  expect(await replay).toMatchObject({ code: 0, stdout: expect.stringContaining("It worked") });
});
