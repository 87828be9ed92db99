// Opens the chat on the shop and a scripted model, and finds its parts.

import type { Locator, Page } from "playwright-core";
import { expectShown, region } from "../../../harness/browser.ts";
import { expect, type Shop, type Staple, type StapleNode } from "../../../harness/index.ts";
import { Chat, change, startModel } from "../../chat/rig/index.ts";
import { button, visitAt } from "../playground/playground.ts";

export { button, expectClipboard, expectText, field, visitAt } from "../playground/playground.ts";

const KEYS = Object.keys(process.env).filter((name) => name.endsWith("_API_KEY"));

/** A key in the developer's environment would add a hosted provider, and the pages would call it. */
export const WITHOUT_KEYS = { env: Object.fromEntries(KEYS.map((name) => [name, undefined])) };

export function startWithoutKeys(staple: Staple, shop: Shop): Promise<StapleNode> {
  return staple.up(shop.command, [], WITHOUT_KEYS);
}

/** The shop's tools have been fetched and a model has been chosen, but no tool is enabled. */
export async function openChat(staple: Staple, shop: Shop) {
  const [node, model] = await Promise.all([startWithoutKeys(staple, shop), startModel()]);
  const api = new Chat(node, model);
  await change(node, node.mcp_id, { slug: "shop", revision: "2026-07-28" });
  await api.must("POST", "/providers", { name: "Scripted", api: "openai", base_url: model.url });
  const [page] = await Promise.all([visitAt(node, "/ui/chat"), api.discover("shop")]);
  await modelPicker(page).click();
  await button(page, "scripted-large").click();
  return { node, api, model, page };
}

export const modelPicker = (page: Page) =>
  page.getByRole("button", { name: /^(Choose a model|Model:)/ });

export const plug = (page: Page) => page.getByRole("button", { name: /^MCPs/ });

export const offer = (page: Page, slug: string) =>
  page.getByRole("dialog", { name: "MCPs" }).getByRole("listitem", { name: slug, exact: true });

export async function enableShop(page: Page): Promise<void> {
  await plug(page).click();
  await page.getByRole("checkbox", { name: "shop 0/6" }).click();
  await page.keyboard.press("Escape");
}

export const messageBox = (page: Page) =>
  page.getByRole("textbox", { name: "Message", exact: true });

export async function send(page: Page, text: string): Promise<void> {
  await expectShown(button(page, "Send"));
  await messageBox(page).fill(text);
  await messageBox(page).press("Enter");
}

export const answer = (page: Page) => page.getByRole("article", { name: "Assistant" }).last();

/** Waits until the turn has ended with this text in its last message. */
export async function expectAnswer(page: Page, text: string): Promise<void> {
  await expectShown(answer(page).getByText(text));
  await expectShown(button(answer(page), "Retry"));
}

export const toolCall = (page: Page, tool: string) => region(page, `Tool call ${tool}`);

export const header = (call: Locator) => call.locator("[aria-expanded]").first();

export async function expectState(call: Locator, status: string, expanded: boolean) {
  await expectShown(header(call).getByText(status, { exact: true }));
  expect(await header(call).getAttribute("aria-expanded")).toBe(String(expanded));
}

export async function changeSettings(page: Page, change: (dialog: Locator) => Promise<void>) {
  await button(page, "Settings").click();
  await change(page.getByRole("dialog", { name: "Chat settings" }));
  await button(page, "Save").click();
}

export async function choose(page: Page, of: string, action: string): Promise<void> {
  await button(page, `Actions for ${of}`).click();
  await page.getByRole("menuitem", { name: action }).click();
}
