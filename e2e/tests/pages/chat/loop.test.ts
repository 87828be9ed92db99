// The agentic loop on the page: tool calls, their states, approval and a server's questions.

import type { Locator } from "playwright-core";
import { expectAccessible, expectShown, region } from "../../../harness/browser.ts";
import { bulkOrder, expect, smallOrder, test } from "../../../harness/index.ts";
import {
  button,
  changeSettings,
  enableShop,
  expectAnswer,
  expectState,
  expectText,
  header,
  openChat,
  send,
  toolCall,
} from "./chat.ts";

const block = (call: Locator, name: string) => call.getByRole("region", { name, exact: true });

test("calls run side by side over several rounds, and a reload picks the turn up", async ({
  staple,
  shop,
}) => {
  const { model, page } = await openChat(staple, shop);
  await enableShop(page);
  await changeSettings(page, (dialog) => dialog.getByRole("radio", { name: "Never" }).check());
  model.script(
    [
      "Let me see.",
      { call: "await_delivery" },
      { call: "await_delivery" },
      { call: "place_order", arguments: bulkOrder },
      { call: "place_order", arguments: smallOrder },
    ],
    [{ call: "describe_branch", arguments: '{"till":9007199254740993}' }],
    "One stapler is on its way.",
  );
  await send(page, "Order staplers");

  const deliveries = [0, 1].map((index) => toolCall(page, "await_delivery").nth(index));
  const [failed, placed] = [0, 1].map((index) => toolCall(page, "place_order").nth(index));
  await expectState(placed, "Completed", false);
  await page.reload();
  await expectState(failed, "Error", false);
  for (const delivery of deliveries) await expectState(delivery, "Calling...", true);
  await expectText(header(placed)).toMatch(/^place_order\s+shop\s/);

  await header(deliveries[0]).click();
  await expectState(deliveries[0], "Calling...", false);
  await header(failed).click();
  await header(placed).click();
  await expectText(block(failed, "Arguments")).toBe(JSON.stringify(bulkOrder, null, 2));
  await expectText(block(failed, "Error")).toContain('"isError": true');
  await expectText(block(placed, "Result")).toContain('\n      "text": "Ordered 1 × stapler');
  await expectAccessible(page);

  shop.deliver();
  await expectAnswer(page, "One stapler is on its way.");
  for (const delivery of deliveries) await expectState(delivery, "Completed", false);
  await expectState(placed, "Completed", true);
  expect(model.last.results).toHaveLength(5);
  await expectShown(page.getByText("In all, 360 tokens in, 90 out"));
  await header(toolCall(page, "describe_branch")).click();
  await expectText(toolCall(page, "describe_branch")).toContain('"till": 9007199254740993');

  await placed.getByRole("link", { name: "See it in Activity" }).click();
  await expectText(region(page, "Came back")).toContain("Ordered 1 × stapler");
});

test("an unannotated call waits for approval, and its server's questions are answered in place", async ({
  staple,
  shop,
}) => {
  const { model, page } = await openChat(staple, shop);
  await enableShop(page);
  await changeSettings(page, async (dialog) => {
    await expectText(dialog).toContain("asks before it runs a tool with no annotations");
    await expectAccessible(page);
  });
  model.script([{ call: "restock" }, { call: "refund" }], "That is refunded.");
  await send(page, "Restock and refund");

  const [restock, refund] = [toolCall(page, "restock"), toolCall(page, "refund")];
  await expectState(refund, "Needs approval", true);
  await button(restock, "Deny").click();
  await expectState(restock, "Error", false);
  await expectAccessible(page);
  expect(shop.received("tools/call")).toEqual([]);

  await button(refund, "Approve").click();
  for (const [question, reply] of [
    ["Which item?", "the stapler"],
    ["Why?", "it jams"],
  ]) {
    await expectShown(refund.getByText(question));
    await refund.getByRole("textbox").fill(reply);
    await button(refund, "Accept").click();
  }
  await expectAnswer(page, "That is refunded.");
  expect(model.last.results[1].text).toContain("Refunded the stapler because it jams");
});
