// Getting a first provider, and the page on which providers are tested and changed.

import { expectAccessible, expectCount, expectShown, region } from "../../../harness/browser.ts";
import { expect, test } from "../../../harness/index.ts";
import { MODELS, startModel } from "../../chat/rig/index.ts";
import { changesAt, settled } from "../presses.ts";
import {
  button,
  changeSettings,
  choose,
  expectAnswer,
  expectText,
  field,
  messageBox,
  modelPicker,
  openChat,
  send,
  startWithoutKeys,
  visitAt,
} from "./chat.ts";

const [KEY, WRONG_KEY] = ["the-right-key-for-the-model", "a-wrong-key-for-the-model"];

test("a provider is added from a preset, tested, corrected, used and deleted", async ({
  staple,
  shop,
}) => {
  const model = await startModel(KEY);
  const page = await visitAt(await startWithoutKeys(staple, shop), "/ui/chat");
  await expectText(page.getByRole("heading", { level: 3 }).first()).toBe("Free, on your machine");
  await expectText(
    page
      .getByRole("main")
      .getByRole("button", { name: /^(?!Copy)/ })
      .first(),
  ).toBe("Ollama");

  await page.getByRole("link", { name: "Providers" }).click();
  await expectShown(page.getByText("You have no providers yet."));
  await button(page, "Anthropic").click();
  expect(await field(page, "Base URL").inputValue()).toContain("api.anthropic.com");
  await field(page, "Base URL").fill(model.url);
  await field(page, "API key").fill(WRONG_KEY);
  await button(page, "Add").click();
  const row = page.getByRole("listitem", { name: "Anthropic" });
  await expectText(row.getByRole("status")).toBe("Failed");
  await expectText(row.getByRole("alert")).toMatch(/key/i);
  await expectAccessible(page);

  await choose(page, "Anthropic", "Edit");
  expect(await page.content()).not.toContain(WRONG_KEY);
  await field(page, "API key").fill(KEY);
  await button(page, "Save").click();
  await row.getByText("2 models").click();
  await expectText(region(page, "Models")).toBe(MODELS.join("\n"));
  const requests = model.headers.length;
  await button(page, "Test connection").click();
  await expect.poll(() => model.headers.length).toBe(requests + 1);
  await expectText(row.getByRole("status")).toBe("Connected");

  await page.getByRole("link", { name: "Back to the chat" }).click();
  await send(page, "Hi");
  await expectText(page.getByRole("alert")).toContain("Choose a model");
  await modelPicker(page).click();
  await field(page, "Find or name a model").fill("unlisted");
  await button(page, "Use “unlisted”").click();
  model.script("Hello.");
  await button(page, "Send").click();
  await expectAnswer(page, "Hello.");
  expect(model.last).toMatchObject({ api: "anthropic", body: { model: "unlisted" } });
  expect(await messageBox(page).inputValue()).toBe("");

  await page.getByRole("link", { name: "Providers" }).click();
  await choose(page, "Anthropic", "Delete");
  await button(page, "Delete").click();
  await expectShown(page.getByText("You have no providers yet."));
});

test("a conversation whose provider is gone says so, and waits for another to be chosen", async ({
  staple,
  shop,
}) => {
  const [{ api, model, page }, other] = await Promise.all([openChat(staple, shop), startModel()]);
  model.script("Hello.");
  await send(page, "Hi");
  await expectAnswer(page, "Hello.");
  await api.must("POST", "/providers", { name: "Other", api: "openai", base_url: other.url });
  await page.getByRole("link", { name: "Providers" }).click();
  await choose(page, "Scripted", "Delete");
  await button(page, "Delete").click();
  await expectCount(page.getByRole("listitem", { name: "Scripted" }), 0);
  await page.goBack();
  const turns = changesAt(page, /turns$/);

  await expectText(page.getByRole("alert")).toContain("This conversation's provider is gone.");
  await changeSettings(page, (dialog) => field(dialog, "System prompt").fill("Be brief."));
  await send(page, "Still there?");
  await expectAccessible(page);
  await expectCount(button(page, "Retry").or(button(page, "Edit")), 0);
  await settled(page);
  expect(turns).toEqual([]);

  await modelPicker(page).click();
  await button(page, "scripted-small").click();
  await expectCount(page.getByRole("alert"), 0);
  other.script("Yes.");
  await button(page, "Send").click();
  await expectAnswer(page, "Yes.");
  expect(other.last).toMatchObject({ system: "Be brief.", body: { model: "scripted-small" } });
});
