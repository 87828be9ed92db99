// Handing one call to a colleague: as a file to import, and as a bug report.

import { readFileSync } from "node:fs";
import { expectCount, expectShown, region, rows } from "../../../harness/browser.ts";
import { connect, expect, test } from "../../../harness/index.ts";
import { badCall, goodCall } from "../traffic.ts";
import { button, expectClipboard, openRow } from "./stage.ts";

test("a row is copied as Markdown, exported alone, and open once imported", async ({
  staple,
  shop,
}) => {
  const node = await staple.up((await shop.listen()).url);
  const client = await connect(node.mcp_url);
  await client.callTool(goodCall);
  await client.callTool(badCall);
  const { id } = await staple.row({ outcome: "failed" });
  const page = await openRow(node, /^failed .* place_order/);

  await button(page, "Copy as Markdown").click();
  await expectClipboard(page).toMatch(/Cannot read properties.*staple call place_order/s);

  await button(page, "Export").click();
  const saving = page.waitForEvent("download");
  await button(page, "Download").click();
  const file = await saving;
  const name = file.suggestedFilename();
  expect(name).toBe(`staple-${id}.jsonl`);

  await page.getByRole("link", { name: "Sessions" }).click();
  await button(page, "Import").click();
  const buffer = readFileSync(await file.path());
  await page
    .getByLabel("A JSON Lines file")
    .setInputFiles({ name, buffer, mimeType: "text/plain" });
  await button(page.getByRole("dialog"), "Import").click();
  await expectShown(region(page, "Sent").getByText('"quantity": 12'));
  await expectCount(rows(page, /place_order/), 1);
});
