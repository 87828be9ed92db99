// A replay sees a call through to its end, and answers the server as the recorded client did.

import { typescript1 } from "../../clients/typescript.ts";
import {
  answering,
  connect,
  countStockAsTask,
  everything,
  expect,
  modernRoutes,
  paramsBetween,
  putInFront,
  replyText,
  researchAsTask,
  routes,
  routesAndEras,
  type Staple,
  startPythonEverything,
  test,
} from "../../harness/index.ts";

/** Replays the call to `tool`, which must work again, and returns the new attempt in full. */
async function replayCall(staple: Staple, tool: string) {
  const { id } = await staple.row({ tool, outcome: "ok" });
  const { code, row } = await staple.replay(id);
  expect({ code, ...row }).toMatchObject({ code: 0, outcome: "ok", replay_of: id });
  return staple.show(row.id);
}

test.for(routesAndEras)(
  "questions get the recorded answers: %s, %s",
  async ([route, era], { staple, shop }) => {
    const { address, peer } = await putInFront(staple, shop, route);
    const user = answering({ "Which item?": "stapler", "Why?": "it jams" });
    const client = await connect(address, { era, ...user });
    await client.callTool({ name: "refund" });
    await client.close();
    // The shop refuses the recorded requestState from now on.
    await peer?.restart();

    const replay = await replayCall(staple, "refund");

    expect(replyText(replay)).toBe("Refunded stapler because it jams");
    const calls = (await staple.rows()).filter(({ tool }) => tool === "refund");
    expect(calls.map(({ origin }) => origin)).toEqual(["agent", "replay"]);
  },
);

test.for(routes)("sampling gets the recorded completion: %s", async (route, { staple }) => {
  const { address } = await putInFront(staple, everything, route);
  const name = "trigger-sampling-request";
  await typescript1(address, [{ name, arguments: { prompt: "Say something" } }]);

  expect(replyText(await replayCall(staple, name))).toContain("A canned completion");
});

test("a question that was never recorded is declined, not left hanging", async ({
  staple,
  shop,
}) => {
  const node = await staple.up((await shop.listen()).url);
  const client = await connect(node.mcp_url, {
    capabilities: { elicitation: {} },
    prepare: (client) =>
      client.setRequestHandler("elicitation/create", () => new Promise(() => {})),
  });
  client.callTool({ name: "refund" }).catch(() => {});
  await staple.row({ method: "elicitation/create", outcome: "pending" });
  const { id } = await staple.row({ tool: "refund", outcome: "pending" });

  const { row } = await staple.replay(id);

  expect(row.outcome).not.toBe("pending");
  expect(shop.received().filter(({ body }) => /"(decline|cancel)"/.test(body))).not.toEqual([]);
});

test.for(modernRoutes)(
  "a 2026-07-28 task is followed to its result: %s",
  async (route, { staple, shop }) => {
    const { address } = await putInFront(staple, shop, route);
    await countStockAsTask(address);

    expect(replyText(await replayCall(staple, "count_stock"))).toBe("Counted 3 products");
  },
);

test.for(["Streamable HTTP", "stdio -- COMMAND"] as const)(
  "a 2025-11-25 task is followed to its result: %s",
  async (route, { staple }) => {
    const { address } = await putInFront(staple, everything, route);
    await researchAsTask(address, "staples");

    const replay = await replayCall(staple, "simulate-research-query");

    expect(replyText(replay)).toContain("Research Report: staples");
  },
);

test("a stream that the server closes early is resumed", async ({ staple }) => {
  const node = await staple.up((await startPythonEverything()).url);
  const client = await connect(node.mcp_url);
  await client.callTool({ name: "test_reconnection" });

  const replay = await replayCall(staple, "test_reconnection");

  expect(replyText(replay)).toBe("Reconnection test completed");
});

test("progress stays under the replay", async ({ staple, shop }) => {
  const node = await staple.up(shop.command);
  const client = await connect(node.mcp_url);
  await client.callTool({ name: "restock" }, { onprogress: () => {} });

  const replay = await replayCall(staple, "restock");

  expect(paramsBetween(replay, "notifications/progress")).toHaveLength(3);
});
