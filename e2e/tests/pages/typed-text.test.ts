// Typed text is kept, or the pages ask first. Nothing is sent or saved but what the user sees.

import type { Page } from "playwright-core";
import { expectAccessible, expectCount, expectShown, rows } from "../../harness/browser.ts";
import { expect, test } from "../../harness/index.ts";
import { changeSettings, expectAnswer, openChat, send } from "./chat/chat.ts";
import { callWith, openCall } from "./open-row/stage.ts";
import {
  argumentsSent,
  button,
  expectText,
  field,
  jsonEditor,
  openKitchen,
  openPlayground,
  outcome,
  select,
  visitAt,
} from "./playground/playground.ts";
import { changesAt, settled } from "./presses.ts";
import { expectFocused, heading, link } from "./relay/stage.ts";

const question = (page: Page) => page.getByRole("alertdialog", { name: "Discard your changes?" });

async function reply(page: Page, choice: "Keep editing" | "Discard"): Promise<void> {
  await button(question(page), choice).click();
  await expectCount(question(page), 0);
}

/** Reloads, and stays on the page when the browser asks. */
async function expectReloadToAsk(page: Page): Promise<void> {
  const asking = page.waitForEvent("dialog");
  await page.evaluate("void setTimeout(() => location.reload())");
  const asked = await asking;
  expect(asked.type()).toBe("beforeunload");
  await asked.dismiss();
}

const commaError = (page: Page) =>
  page.getByRole("alert").filter({ hasText: "A number cannot have a comma" });

test("the edit page asks before a link, Back or a reload drops a whitelist", async ({
  staple,
  shop,
}) => {
  const page = await visitAt(await staple.up(shop.command, ["--name", "shop"]), "/ui/mcps");
  const list = new URL("/ui/mcps", page.url()).href;
  const whitelist = page.getByRole("radio", { name: "Whitelist" });
  async function edit(): Promise<void> {
    await button(page, "Actions for shop").click();
    await page.getByRole("menuitem", { name: "Edit" }).click();
    await whitelist.check();
  }
  await edit();
  const address = page.url();

  await link(page, "Sessions").click();
  await expectShown(question(page));
  await expectAccessible(page);
  await reply(page, "Keep editing");
  await page.evaluate("history.back()");
  await reply(page, "Keep editing");
  await expectReloadToAsk(page);
  expect([page.url(), await whitelist.isChecked()]).toEqual([address, true]);

  await page.evaluate("history.back()");
  await reply(page, "Discard");
  await page.waitForURL(list);
  await edit();
  await link(page, "Your MCPs").click();
  await reply(page, "Discard");
  await page.waitForURL(list);

  await edit();
  await button(page, "Save").click();
  await expectShown(page.getByText("Saved."));
  await link(page, "Import").click();
  await page.getByLabel("Or paste it").fill('{"mcpServers":');
  await link(page, "Sessions").click();
  await reply(page, "Keep editing");
  expect(await page.getByLabel("Or paste it").inputValue()).toBe('{"mcpServers":');
});

test("a dialog asks before anything but Cancel drops its text", async ({ staple, shop }) => {
  const { page } = await openChat(staple, shop);
  const prompt = field(page, "System prompt");
  await button(page, "Settings").click();
  await prompt.fill("Be brief.");

  await page.keyboard.press("Escape");
  await expectFocused(button(question(page), "Keep editing"));
  await page.keyboard.press("Escape");
  await expectFocused(prompt);
  await page.mouse.click(5, 400);
  await reply(page, "Keep editing");
  await expectReloadToAsk(page);
  expect(await prompt.inputValue()).toBe("Be brief.");
  await button(page, "Close").click();
  await reply(page, "Discard");
  await expectCount(prompt, 0);

  await button(page, "Settings").click();
  await field(page, "Temperature").pressSequentially("0,5");
  await button(page, "Save").click();
  await expectShown(commaError(page));
  await button(page, "Cancel").click();
  await expectCount(page.getByRole("dialog").or(question(page)), 0);
});

test("a conversation's edited message and changed settings outlast a reload", async ({
  staple,
  shop,
}) => {
  const { model, page } = await openChat(staple, shop);
  model.script("Hello.", "Ha.");
  await send(page, "Hi");
  await expectAnswer(page, "Hello.");
  await changeSettings(page, (dialog) => field(dialog, "System prompt").fill("Be funny."));
  await button(page, "Edit").click();
  await field(page, "Edited message").fill("Tell a joke");
  await page.keyboard.press("Escape");
  await reply(page, "Keep editing");

  await page.reload();
  await button(page, "Resend").click();

  await expectAnswer(page, "Ha.");
  expect(model.last).toMatchObject({ system: "Be funny.", said: ["user: Tell a joke"] });
});

test("edited arguments outlast the closing of their row, and a reload", async ({ staple }) => {
  const { page } = await openCall(staple, { body: callWith('{"a":1}') });
  const editor = page.getByRole("textbox", { name: "Arguments" });
  await button(page, "Edit and try again").click();
  await editor.fill('{"a": [2,');

  await rows(page).last().click();
  await expectCount(editor, 0);
  await page.reload();
  await rows(page).last().click();
  await button(page, "Edit and try again").click();

  expect(await editor.inputValue()).toBe('{"a": [2,');
});

test("a half-filled answer waits while the user looks elsewhere", async ({ staple, shop }) => {
  const { page } = await openPlayground(staple, (await shop.listen()).url);
  const asking = (text: string) =>
    page.getByRole("form", { name: /asks you/ }).filter({ hasText: text });
  await select(page, "refund");
  await button(page, "Execute").click();
  await field(asking("Which item?"), "answer").fill("stapler");

  await select(page, "count_stock");
  await expectReloadToAsk(page);
  await select(page, "refund");
  await button(asking("Which item?"), "Accept").click();

  expect(await field(asking("Why?"), "answer").inputValue()).toBe("");
  await button(asking("Why?"), "JSON").click();
  await jsonEditor(page).fill('{"answer": "it jams"');
  await link(page, "Sessions").click();
  await page.goBack();
  await jsonEditor(page).press("Control+End");
  await page.keyboard.type("}");
  await button(page, "Accept").click();
  await expectText(await outcome(page, "Success")).toBe("Refunded stapler because it jams");
});

test("1,500 is an error that stays in its box, and is never sent or saved as 1", async ({
  staple,
}) => {
  const page = await openKitchen(staple);
  const sent = changesAt(page, /(saved-calls|execute)$/);
  const guests = page.getByRole("spinbutton", { name: "guests" });
  await select(page, "daily_special");
  await guests.pressSequentially("1,500");
  await expectShown(commaError(page));

  await guests.press("ArrowUp");
  await guests.press("Enter");
  await button(page, "Save this call").click();
  await button(page, "JSON").click();
  await expectFocused(guests);
  await select(page, "book_table");
  await button(page, "JSON").click();
  await page.goBack();
  await heading(page, "daily_special").waitFor();
  await page.reload();
  expect(await guests.inputValue()).toBe("1,500");
  await button(page, "Execute").click();

  await guests.fill("1500");
  await field(page, "Timeout in seconds").pressSequentially("1,5");
  await button(page, "Execute").click();
  await expectShown(commaError(page));
  await settled(page);
  expect(sent).toEqual([]);
  await field(page, "Timeout in seconds").clear();
  expect(await argumentsSent(page, staple)).toBe('{"guests":1500}');
});

test("invalid JSON is kept until Reset, and no older arguments are saved for it", async ({
  staple,
}) => {
  const page = await openKitchen(staple);
  await select(page, "daily_special");
  await button(page, "JSON").click();
  await jsonEditor(page).fill('{"guests": 3');
  await button(page, "Reset").click();
  expect(await jsonEditor(page).inputValue()).toBe("{}");
  await jsonEditor(page).fill('{"guests": 2}');
  await jsonEditor(page).fill('{"guests": 3');

  await button(page, "Save this call").click();

  await expectFocused(jsonEditor(page));
  await expectCount(page.getByRole("dialog"), 0);
  await page.reload();
  expect(await jsonEditor(page).inputValue()).toBe('{"guests": 3');
  await expectShown(page.getByText(/^Invalid JSON/));
});

test("a callback port or a filter with a comma is refused, even when folded away", async ({
  staple,
  shop,
}) => {
  const node = await staple.up((await shop.listen()).url);
  const page = await visitAt(node, `/s/${node.session}`);
  await page.getByLabel("Slower than").pressSequentially("1,500\n");
  await expectShown(commaError(page));

  await page.goto(`${node.api_url}/ui/mcps/edit?id=${node.mcp_id}`);
  const changes = changesAt(page, /mcps/);
  await page.getByRole("radio", { name: "OAuth" }).check();
  await page.getByText("OAuth client:").click();
  await field(page, "Callback port").pressSequentially("8,080");
  await page.getByText("OAuth client:").first().click();
  await button(page, "Save").click();
  await button(page, "Fetch tools").click();

  await expectText(commaError(page)).toContain("Callback port");
  await settled(page);
  expect(changes).toEqual([]);
});
