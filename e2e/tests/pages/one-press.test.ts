// One press does one thing: a double click, a held key and a typed word repeat nothing.

import type { Page } from "playwright-core";
import { expectCount, expectShown, region, rows } from "../../harness/browser.ts";
import { expect, test } from "../../harness/index.ts";
import { Gate } from "../../servers/model/model.ts";
import { answer, expectAnswer, messageBox, openChat } from "./chat/chat.ts";
import { button, callWith, openCall, tree } from "./open-row/stage.ts";
import { expectText, field, openKitchen, outcome, select } from "./playground/playground.ts";
import { changesAt, doubleClick, hold, settled } from "./presses.ts";
import { dialog, expectFocused } from "./relay/stage.ts";

async function replayed(page: Page, times: number): Promise<void> {
  await expectCount(page.getByRole("link", { name: "See the replay" }), times);
  await expect.poll(() => button(page, "Try it again").isEnabled()).toBe(true);
}

test("Try it again replays once for a double click, and once for a held key", async ({
  staple,
}) => {
  const { page } = await openCall(staple, {});
  const replays = changesAt(page, /replay$/);

  await doubleClick(button(page, "Try it again"), async () => {
    await replayed(page, 1);
    await button(page, "Try it again").hover();
  });
  expect(replays).toHaveLength(1);
  await hold(page, ["Enter"], () => replayed(page, 2));
  expect(replays).toHaveLength(2);
  await hold(page, ["r"], () => replayed(page, 3));
  expect(replays).toHaveLength(3);
  await button(page, "Edit and try again").click();
  await hold(page, ["Control", "Enter"], () => replayed(page, 4));
  expect(replays).toHaveLength(4);
});

test("a word that is typed into a payload or at a row replays nothing", async ({ staple }) => {
  const { page } = await openCall(staple, { body: callWith('{"order":1}') });
  const replays = changesAt(page, /replay$/);

  await tree(page, "Sent").focus();
  await page.keyboard.type("result order");
  await button(region(page, "Sent"), "Raw").click();
  await page.keyboard.type("result");
  await rows(page).last().focus();
  await page.keyboard.type("order error");
  await settled(page);

  expect(replays).toEqual([]);
});

test("Execute runs once, and a double click opens a menu and its dialog for good", async ({
  staple,
}) => {
  const page = await openKitchen(staple);
  await select(page, "daily_special");
  await field(page, "guests").fill("2");
  const calls = changesAt(page, /execute$/);

  await doubleClick(button(page, "Execute"), async () => {
    await outcome(page, "Success");
    await button(page, "Execute").hover();
  });
  expect(calls).toHaveLength(1);

  await page.getByRole("link", { name: "Activity", exact: true }).click();
  const rename = page.getByRole("menuitem", { name: "Rename" });
  await doubleClick(page.getByRole("button", { name: /^Actions for/ }), () => expectShown(rename));
  await doubleClick(rename, () => expectFocused(field(dialog(page), "Name")));
  await expectFocused(field(dialog(page), "Name"));
});

test("a double click on Send does not stop the turn", async ({ staple, shop }) => {
  const { model, page } = await openChat(staple, shop);
  const stops = changesAt(page, /stop$/);
  const gate = new Gate();
  model.script(["Once upon", gate, " a time."]);
  await messageBox(page).fill("Tell a story");

  await doubleClick(button(page, "Send"), () => expectText(answer(page)).toBe("Once upon"));

  expect(stops).toEqual([]);
  await expectFocused(messageBox(page));
  gate.open();
  await expectAnswer(page, "Once upon a time.");
});

test("a double click still selects a word", async ({ staple }) => {
  const { page } = await openCall(staple, {});

  await region(page, "Sent")
    .getByRole("heading", { name: "Sent" })
    .dblclick({ position: { x: 8, y: 8 } });

  expect(await page.evaluate("getSelection().toString().trim()")).toBe("Sent");
});
