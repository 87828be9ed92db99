// One browser, and one user of a relay after another.

import type { Page } from "playwright-core";
import { expectShown } from "../../../harness/browser.ts";
import type { Relay } from "../../../harness/index.ts";
import { startModel } from "../../chat/rig/index.ts";
import { expect, test } from "../../relay/rig/index.ts";
import { changeSettings, field, messageBox } from "../chat/chat.ts";
import { button, link, signIn, visitAs } from "./stage.ts";

/** Revokes the browser's token from outside, which the page learns from its next request. */
async function forceSignOut(relay: Relay, page: Page): Promise<void> {
  const browser = relay.as(await page.evaluate<string>(`localStorage.getItem("staple.token")`));
  const { token_id } = await browser.json<{ token_id: string }>("GET", "/me");
  await browser.json("DELETE", `/tokens/${token_id}`);
  await expectShown(button(page, "Sign in"));
}

async function draftAndPrompt(page: Page): Promise<string[]> {
  const draft = await messageBox(page).inputValue();
  await button(page, "Settings").click();
  const prompt = await field(page, "System prompt").inputValue();
  await button(page, "Cancel").click();
  return [draft, prompt];
}

test("after a forced sign-out, drafts wait for their user and reach no other", async ({
  relay,
}) => {
  const [first, model] = [await relay.addUser("first"), await startModel()];
  await relay.addUser("second");
  await relay.owner.json("POST", "/providers", { name: "Own", api: "openai", base_url: model.url });
  const page = await visitAs(first, "/ui/chat");
  await changeSettings(page, (dialog) => field(dialog, "System prompt").fill("A private prompt"));
  await messageBox(page).fill("A private draft");
  const opening = page.waitForEvent("popup");
  await page.evaluate(`void open("/ui/chat")`);
  const otherTab = await opening;
  await messageBox(otherTab).fill("A private draft in another tab");

  await forceSignOut(relay, page);
  await signIn(page, "first");
  expect(await draftAndPrompt(page)).toEqual(["A private draft", "A private prompt"]);

  await forceSignOut(relay, page);
  await signIn(page, "second");
  for (const tab of [page, otherTab]) {
    await expectShown(link(tab, "Account: second"));
    expect(await draftAndPrompt(tab)).toEqual(["", ""]);
    const stored = await tab.evaluate("JSON.stringify([localStorage, sessionStorage])");
    expect(stored).not.toContain("private");
  }
});
