// The event stream of a running call: its notices, its questions, and the ways to end it.

import {
  arrivalOf,
  callsOf,
  connections,
  expect,
  LEGACY,
  MODERN,
  Playground,
  reach,
  result,
  said,
  startEverything,
  startUpstream,
  test,
} from "./rig/index.ts";

const accept = (answer: string) => ({ result: { action: "accept", content: { answer } } });

test.for(connections)(
  "%s, %s: progress, logs and questions come through, and a call can be cancelled",
  async ([transport, revision], { staple, shop }) => {
    const playground = await Playground.of(staple, (await reach(shop, transport)).target, {
      revision,
    });

    const restock = await playground.attend("restock");
    expect(said(await restock.done())).toBe("Restocked");
    const notices = restock.events.flatMap((event) =>
      event.type === "notice" ? JSON.parse(event.params) : [],
    );
    expect(notices.flatMap(({ progress }) => progress ?? [])).toEqual([1, 2, 3]);
    expect(notices.flatMap(({ data }) => data ?? [])).toHaveLength(3);

    const refund = await playground.attend("refund");
    const first = await refund.next("question");
    expect(JSON.parse(first.params).message).toBe("Which item?");
    expect((await refund.answer(first.question, accept("stapler"))).status).toBe(204);
    const second = await refund.next("question");
    expect((await refund.answer(first.question, accept("again"))).status).toBe(404);
    await refund.answer(second.question, accept("it jams"));
    expect(said(await refund.done())).toBe("Refunded stapler because it jams");

    const waiting = await playground.attend("await_delivery");
    await arrivalOf(shop, "await_delivery");
    expect((await waiting.cancel()).status).toBe(204);
    const { metadata } = await waiting.done();
    expect(metadata.code).toBe("cancelled");
    await staple.row({ id: metadata.attempt, outcome: "cancelled" });

    const left = await playground.attend("await_delivery");
    await arrivalOf(shop, "await_delivery", 2);
    left.leave();
    await staple.rowsWhen((rows) => rows.filter((row) => row.outcome === "cancelled").length === 2);
    // Over HTTP in 2026-07-28, hanging up is how a client says it.
    const told = transport === "http" && revision === MODERN ? 0 : 2;
    await expect.poll(() => shop.received("notifications/cancelled")).toHaveLength(told);
  },
);

test.for([LEGACY, MODERN])(
  "%s: cancelling withdraws an open question, and its row ends",
  async (revision, { staple, shop }) => {
    const playground = await Playground.of(staple, (await shop.listen()).url, { revision });
    const refund = await playground.attend("refund");
    const { question } = await refund.next("question");

    await refund.cancel();

    const { metadata } = await refund.done();
    expect(metadata.code).toBe("cancelled");
    expect(refund.events).toContainEqual({ type: "withdrawn", question });
    expect((await refund.answer(question, accept("late"))).status).toBe(404);
    expect(callsOf(shop, "refund")).toHaveLength(1);
    await staple.row({ id: metadata.attempt, outcome: "cancelled" });
  },
);

test("a question that the server takes back is withdrawn, and the call goes on", async ({
  staple,
}) => {
  const event = (message: object) => `data: ${JSON.stringify({ jsonrpc: "2.0", ...message })}\n\n`;
  const upstream = await startUpstream((exchange) => {
    const { id, method } = JSON.parse(exchange.body.toString());
    if (method === "tools/call") return;
    if (id === undefined) exchange.answer("", 202);
    else exchange.answer(result(id, { protocolVersion: LEGACY, capabilities: {}, tools: [] }));
  });
  const call = await (await Playground.of(staple, upstream.url, { revision: LEGACY })).attend(
    "ask",
  );
  let exchange = await upstream.next();
  while (!exchange.body.includes("tools/call")) exchange = await upstream.next();
  const stream = exchange.stream();

  stream.write(event({ id: 7, method: "elicitation/create", params: { message: "Sure?" } }));
  const { question } = await call.next("question");
  stream.write(event({ method: "notifications/cancelled", params: { requestId: 7 } }));
  expect(await call.next("withdrawn")).toEqual({ type: "withdrawn", question });

  stream.end(event({ id: JSON.parse(exchange.body.toString()).id, result: { content: [] } }));
  expect((await call.done()).result).toEqual({ content: [] });
});

test("sampling is answered or rejected by hand, and without a stream a form is turned down", async ({
  staple,
}) => {
  const playground = await Playground.of(staple, (await startEverything()).url);
  async function sample(answer: object) {
    const call = await playground.attend("trigger-sampling-request", { prompt: "Hello?" });
    await call.answer((await call.next("question")).question, answer);
    return said(await call.done());
  }
  const content = { type: "text", text: "Good day" };

  expect(await sample({ result: { role: "assistant", model: "by hand", content } })).toContain(
    "Good day",
  );
  expect(await sample({ error: "Not today" })).toMatch(/^Failed: .*Not today/);
  expect(said(await playground.execute("trigger-elicitation-request"))).toMatch(
    /cancelled|declined/,
  );
});

test("the timeout counts silence: progress restarts it, and a question stops it", async ({
  staple,
}) => {
  const playground = await Playground.of(staple, (await startEverything()).url);
  await playground.must("POST", "/tools/refresh");
  const patience = { timeout_ms: 1_500 };
  const form = await playground.attend("trigger-elicitation-request", {}, patience);
  const { question } = await form.next("question");

  const slow = await playground.execute(
    "trigger-long-running-operation",
    { duration: 2, steps: 20 },
    patience,
  );
  await form.answer(question, { result: { action: "decline" } });

  expect(said(slow)).toContain("completed");
  expect(said(await form.done())).toContain("declined");
});

test("a task's status is a notice, and cancelling the call cancels the task", async ({
  staple,
}) => {
  const playground = await Playground.of(staple, (await startEverything()).url);
  const call = await playground.attend("simulate-research-query", { topic: "staples" });
  const polled = async () => (await call.next("notice")).method === "notifications/tasks/status";
  while (!(await polled()));

  await call.cancel();

  const { metadata } = await call.done();
  expect(metadata.code).toBe("cancelled");
  await staple.row({ id: metadata.attempt, outcome: "cancelled" });
});
