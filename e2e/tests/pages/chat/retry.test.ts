// A Retry that the provider refuses.

import { expectAccessible, expectCount, expectShown } from "../../../harness/browser.ts";
import { test } from "../../../harness/index.ts";
import { answer, button, expectAnswer, expectText, openChat, send } from "./chat.ts";

test("a failed Retry keeps the earlier answer, and says so", async ({ staple, shop }) => {
  const { model, page } = await openChat(staple, shop);
  model.script("The first answer.", { status: 400, message: "No more for you" }, "A better one.");
  await send(page, "Hi");
  await expectAnswer(page, "The first answer.");

  await button(page, "Retry").click();
  const note = answer(page).getByText(/still the earlier answer.*No more for you/);
  await expectShown(note);
  await expectAnswer(page, "The first answer.");
  await expectCount(page.getByRole("article", { name: "Assistant" }), 1);
  await expectAccessible(page);
  await page.reload();
  await expectShown(note);

  await button(page, "Retry").click();
  await expectAnswer(page, "A better one.");
  await expectText(page.getByRole("main")).not.toContain("earlier answer");
});
