// A tool that says it writes, and does not deny being destructive.

import { expectCount, expectShown } from "../../harness/browser.ts";
import { expect, test } from "../../harness/index.ts";
import { startBank } from "./bank.ts";
import { button, execute, expectText, openPlayground, select } from "./playground/playground.ts";

test("a tool that writes is flagged and asks before a replay, unlike a silent one", async ({
  staple,
}) => {
  const bank = await startBank();
  const { page } = await openPlayground(staple, bank.url);
  const badge = page.getByText("Destructive", { exact: true });
  await select(page, "log_in");
  await expectCount(badge, 0);
  await select(page, "transfer");
  await expectShown(badge);

  await execute(page, "Success");
  await page.getByRole("link", { name: "See it in Activity" }).click();
  await button(page, "Try it again").click();
  await expectText(page.getByRole("alertdialog")).toContain("without marking it non-destructive");
  expect(bank.received("tools/call")).toHaveLength(1);
});
