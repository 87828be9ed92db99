// Signing in to the pages, and addresses that lead nowhere.

import { expectAccessible, expectShown, visit } from "../../harness/browser.ts";
import { expect, test } from "../../harness/index.ts";

test("takes the terminal's link, and no other", async ({ staple, shop }) => {
  const node = await staple.up((await shop.listen()).url);
  const [address] = node.inspector_url.split("#");
  const page = await visit(address);
  await expectShown(page.getByRole("heading", { name: "You are signed out" }));

  await expectAccessible(page);

  await page.goto(`${address}#code=mistyped`);
  await expectShown(page.getByText("That link no longer works"));

  await page.goto(node.inspector_url);
  await expectShown(page.getByRole("heading", { name: "Waiting for an agent" }));
  expect(page.url()).toBe(address);
  expect(await page.context().cookies()).toEqual([]);
});

test("a token that Staple refuses signs the page out", async ({ staple, shop }) => {
  const node = await staple.up((await shop.listen()).url);
  const page = await visit(node.inspector_url);
  await expectShown(page.getByRole("heading", { name: "Waiting for an agent" }));

  await page.evaluate(() => localStorage.setItem("staple.token", "from-another-store"));
  await page.reload();

  await expectShown(page.getByRole("heading", { name: "You are signed out" }));
});

test("an unknown session says so, and leads to the list", async ({ staple, shop }) => {
  const node = await staple.up((await shop.listen()).url);
  const page = await visit(node.inspector_url.replace(`/s/${node.session}`, "/s/nowhere"));

  await expectShown(page.getByRole("heading", { name: "There is no such session" }));
  await page.getByRole("link", { name: "See all sessions" }).click();
  await expectShown(page.getByRole("list", { name: "Sessions" }).getByText(node.session));
});
