// A call that takes several exchanges to finish is still one attempt.

import {
  answering,
  connect,
  countStockAsTask,
  everything,
  expect,
  messageIn,
  modernRoutes,
  paramsBetween,
  putInFront,
  type Row,
  replyText,
  researchAsTask,
  routes,
  test,
} from "../../harness/index.ts";

const aboutCalls = (rows: Row[]) =>
  rows.filter(({ method }) => /tools\/call|tasks/.test(method ?? ""));

test.for(modernRoutes)(
  "input_required rounds are one attempt: %s",
  async (route, { staple, shop }) => {
    const { address } = await putInFront(staple, shop, route);
    const user = answering({ "Which item?": "stapler", "Why?": "it jams" });
    const client = await connect(address, { era: "modern", ...user });

    await client.callTool({ name: "refund" });

    const row = await staple.row({ tool: "refund", outcome: "ok" });
    expect(shop.received("tools/call")).toHaveLength(3);
    expect(aboutCalls(await staple.rows())).toEqual([row]);
    const detail = await staple.show(row.id);
    expect(messageIn(detail.sent).params).not.toHaveProperty("requestState");
    expect(paramsBetween(detail, "tools/call")).toMatchObject([
      { inputResponses: { item: { content: { answer: "stapler" } } } },
      { inputResponses: { reason: { content: { answer: "it jams" } } } },
    ]);
    expect(replyText(detail)).toBe("Refunded stapler because it jams");
  },
);

test.for(modernRoutes)("a 2026-07-28 task is one attempt: %s", async (route, { staple, shop }) => {
  const { address } = await putInFront(staple, shop, route);

  await countStockAsTask(address);

  const row = await staple.row({ tool: "count_stock" });
  expect(row).toMatchObject({ outcome: "ok", outcome_text: "It worked" });
  expect(aboutCalls(await staple.rows())).toEqual([row]);
  expect(replyText(await staple.show(row.id))).toBe("Counted 3 products");
});

test.for(routes)("a 2025-11-25 task is one attempt: %s", async (route, { staple }) => {
  const { address } = await putInFront(staple, everything, route);

  await researchAsTask(address, "staples");

  const row = await staple.row({ tool: "simulate-research-query" });
  expect(row).toMatchObject({ outcome: "ok", outcome_text: "It worked" });
  // The task's last status ends the row, a moment before its result is fetched.
  await expect
    .poll(async () => replyText(await staple.show(row.id)))
    .toContain("Research Report: staples");
  expect(aboutCalls(await staple.rows())).toMatchObject([{ id: row.id }]);
});
