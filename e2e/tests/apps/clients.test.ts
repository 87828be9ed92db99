// The official clients go through the consent flow, with a user in Chromium, and call a tool.

import type { Page } from "playwright-core";
import { expectShown, newPage, region } from "../../harness/browser.ts";
import {
  APP_NAME,
  change,
  expect,
  openEndpoint,
  PASSWORD,
  Relay,
  type StapleNode,
  test,
} from "./rig/index.ts";
import { python, typescript } from "./rig/official.ts";

const KEY = "the-shop's-own-key";
const ORDERED = "Ordered 1 × stapler for 900 cents";

function openWithKey(node: StapleNode): Promise<string> {
  const headers = [{ name: "Authorization", value: `Bearer ${KEY}` }];
  return change(node, node.mcp_id, { name: "Shop", auth: "headers", headers }).then(() =>
    openEndpoint(node, node.mcp_id),
  );
}

async function approve(page: Page): Promise<void> {
  await expectShown(page.getByRole("heading", { name: `${APP_NAME} asks for access` }));
  await expectShown(region(page, "It may use").getByText("Shop", { exact: true }));
  await page.getByRole("button", { name: "Approve" }).click();
}

test.for([
  ["TypeScript", typescript],
  ["Python", python],
] as const)("%s, on a laptop", async ([, start], { staple, shop }) => {
  const [server, page] = await Promise.all([shop.listen("http", [KEY]), newPage()]);
  const node = await staple.up(server.url);
  await page.goto(node.inspector_url);
  await page.getByText("Waiting for an agent").waitFor();
  const app = await start(await openWithKey(node));

  await page.goto(app.address);
  await approve(page);

  expect(await app.reply()).toBe(ORDERED);
  expect(await staple.row({ tool: "place_order" })).toMatchObject({
    origin: "app",
    client: APP_NAME,
    outcome: "ok",
  });
});

test("TypeScript, on a relay and through a tunnel, with a user who has yet to sign in", async ({
  shop,
}) => {
  const [server, page, relay] = await Promise.all([
    shop.listen("http", [KEY]),
    newPage(),
    Relay.start(),
  ]);
  const developer = (await relay.addUser("developer")).developer();
  const node = await developer.up(server.url);
  const url = await openWithKey(node);
  expect(new URL(url).hostname).toMatch(/^\w{26}\.localhost$/);
  expect(new URL(url).hostname).not.toBe(new URL(node.mcp_url).hostname);
  const app = await typescript(url);

  await page.goto(app.address);
  await page.getByLabel("Name").fill("developer");
  await page.getByLabel("Password").fill(PASSWORD);
  await page.getByRole("button", { name: "Sign in" }).click();
  await approve(page);

  expect(await app.reply()).toBe(ORDERED);
  expect(await developer.row({ tool: "place_order" })).toMatchObject({
    origin: "app",
    client: APP_NAME,
  });
});
