// The pages across restarts of Staple, and with other processes on the same store.

import {
  expectAccessible,
  expectCount,
  expectShown,
  region,
  rows,
  visit,
} from "../../harness/browser.ts";
import { connect, test } from "../../harness/index.ts";
import { badCall, goodCall } from "./traffic.ts";

test("a tab outlives a restart of Staple, with no gap or duplicate", async ({ staple, shop }) => {
  const server = await shop.listen();
  const first = await staple.up(server.url);
  const page = await visit(first.inspector_url);
  await (await connect(first.mcp_url, { name: "before", era: "modern" })).callTool(goodCall);
  await expectShown(rows(page, /before tried place_order It worked/));

  await first.stop();
  await expectShown(page.getByRole("banner").getByText("Disconnected"));
  await expectShown(page.getByRole("alert").getByText("Lost the connection to Staple"));
  await expectAccessible(page);
  const second = await staple.up(server.url, ["--ui-port", new URL(first.api_url).port]);
  await (await connect(second.mcp_url, { name: "after", era: "modern" })).callTool(goodCall);

  await expectShown(rows(page, /after tried place_order It worked/));
  await expectCount(rows(page, /place_order/), 2);
  await expectShown(page.getByRole("banner").getByText("Live", { exact: true }));
  await expectShown(page.getByRole("banner").getByText(second.mcp_url));

  await page.goto("about:blank");
  await page.goto(first.inspector_url);
  await expectCount(rows(page, /place_order/), 2);
});

test("another process's session and rows are live on this one's pages", async ({
  staple,
  shop,
}) => {
  const node = await staple.up((await shop.listen()).url);
  const page = await visit(node.inspector_url);
  await page.getByRole("link", { name: "Sessions" }).click();
  const sessions = page.getByRole("list", { name: "Sessions" }).getByRole("link");
  await expectCount(sessions, 1);

  const command = staple.standIn(shop.command, ["--name", "back-office"]);
  const client = await connect({ command, env: staple.env });
  await sessions.filter({ hasText: "back-office" }).filter({ hasText: "Live" }).click();
  await expectShown(rows(page, /plugged in/));
  await client.callTool(badCall);
  await rows(page, /hmm, that broke/).click();
  await expectShown(region(page, "Sent"));

  shop.fix();
  await page.getByRole("button", { name: "Try it again", exact: true }).click();
  await expectShown(rows(page, /Replaying place_order Replay It worked/));

  await client.close();
  await expectShown(page.getByRole("banner").getByText("Stopped"));
});
