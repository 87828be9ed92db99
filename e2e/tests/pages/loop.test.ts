// The loop in Chromium: a row goes red, the code is fixed, and trying it again turns it green.

import type { Locator, Page } from "playwright-core";
import { expectCount, expectShown, region, rows, visit } from "../../harness/browser.ts";
import { connect, expect, test } from "../../harness/index.ts";
import { badCall, goodCall } from "./traffic.ts";

const replays = (page: Page) => page.getByRole("list", { name: "Replays" }).getByRole("listitem");

/** Which of red, green and blue is strongest in an element's text. */
function hueOf(locator: Locator): Promise<string> {
  return locator.evaluate((element) => {
    const channels = getComputedStyle(element).color.match(/\d+/g)?.slice(0, 3).map(Number) ?? [];
    return ["red", "green", "blue"][channels.indexOf(Math.max(...channels))];
  });
}

test("a red row turns green once the server is fixed and restarted", async ({ staple, shop }) => {
  const server = await shop.listen();
  const node = await staple.up(server.url);
  const page = await visit(node.inspector_url);
  await expectShown(page.getByRole("heading", { name: "Waiting for an agent" }));
  await expectShown(page.getByRole("main").getByText(node.mcp_url));

  const client = await connect(node.mcp_url);
  await expectShown(rows(page, /my-client plugged in Your server said hello back/));
  await client.callTool(goodCall);
  await client.callTool(badCall);
  const worked = rows(page, /my-client tried place_order It worked worked \d/);
  const broke = rows(page, /my-client tried place_order .* hmm, that broke \d/);
  expect(await hueOf(worked.getByRole("img", { name: "ok" }))).toBe("green");
  expect(await hueOf(broke)).toBe("red");

  await broke.click();
  await expect.poll(() => region(page, "Sent").innerText()).toContain('"quantity": 12');
  await expect
    .poll(() => region(page, "Came back").innerText())
    .toContain("Cannot read properties");

  await page.getByRole("button", { name: "Try it again", exact: true }).click();
  await expectShown(replays(page).getByRole("img", { name: "failed" }));

  shop.fix();
  await server.restart();
  await page.getByRole("button", { name: "Try it again", exact: true, disabled: false }).click();
  const green = replays(page).filter({ hasText: "It worked" });
  expect(await hueOf(green)).toBe("green");
  await expectCount(replays(page), 2);

  await green.getByRole("link", { name: "See the replay" }).click();
  const replayRow = rows(page, /Replaying place_order Replay It worked/);
  await expect.poll(() => replayRow.getAttribute("aria-expanded")).toBe("true");
  await expect.poll(() => region(page, "Came back").innerText()).toContain("Ordered 12 × stapler");
  await expectCount(rows(page, /plugged in/), 1);

  await page.getByRole("link", { name: /^Replay of/ }).click();
  await expect.poll(() => broke.getAttribute("aria-expanded")).toBe("true");
  await expectCount(replays(page), 2);
});

test("a replay says so when the edited server no longer starts", async ({ staple, shop }) => {
  const node = await staple.up(shop.command);
  const page = await visit(node.inspector_url);
  await (await connect(node.mcp_url)).callTool(badCall);
  await rows(page, /hmm, that broke/).click();

  shop.sabotage("Half-finished edit");
  await page.getByRole("button", { name: "Try it again", exact: true }).click();

  const outcome = replays(page).filter({ hasText: "Half-finished edit" });
  expect(await hueOf(outcome)).toBe("red");
  await expectCount(replays(page), 1);
});
