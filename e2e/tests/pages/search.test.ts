// Searching and filtering a session's rows.

import type { Page, Route } from "playwright-core";
import {
  expectAccessible,
  expectCount,
  expectShown,
  region,
  rows,
  visit,
} from "../../harness/browser.ts";
import { connect, expect, test } from "../../harness/index.ts";
import { badCall, goodCall } from "./traffic.ts";

const searchBox = (page: Page) => page.getByRole("searchbox", { name: "Search payloads" });
const status = (page: Page) => page.getByRole("status", { name: "Search" });
const choose = (page: Page, name: string, label: string) =>
  page.getByRole("combobox", { name }).selectOption({ label });

test("text is found in either half, in old rows and in new ones", async ({ staple, shop }) => {
  const node = await staple.up((await shop.listen()).url);
  const client = await connect(node.mcp_url);
  await client.callTool(badCall);
  await client.callTool(goodCall);
  const page = await visit(node.inspector_url);

  await searchBox(page).fill("CANNOT READ");
  await expect.poll(() => status(page).innerText()).toBe("1 match");
  await expectShown(rows(page, /hmm, that broke/));

  await client.callTool(goodCall);
  await client.callTool(badCall);
  await expect.poll(() => status(page).innerText()).toBe("2 matches");
  await expectCount(rows(page), 2);
  await expectAccessible(page);

  await searchBox(page).fill("100% & more");
  await expectShown(page.getByRole("heading", { name: "No row matches" }));
  await page.reload();
  expect(await searchBox(page).inputValue()).toBe("100% & more");
  await page.getByRole("link", { name: "Clear the search" }).click();
  await expectCount(rows(page, /place_order/), 4);
  expect(await searchBox(page).inputValue()).toBe("");
});

test("filters add up, and are in the URL with the open row", async ({ staple, shop }) => {
  const node = await staple.up((await shop.listen()).url);
  for (const name of ["first", "second"]) {
    const client = await connect(node.mcp_url, { name });
    await client.callTool(goodCall);
    await client.callTool(badCall);
    await client.callTool({ name: "describe_branch" });
  }
  const page = await visit(node.inspector_url);

  await choose(page, "Method", "tools/call");
  await expectCount(rows(page), 6);
  await choose(page, "Client", "second");
  await expectCount(rows(page), 3);
  await choose(page, "Tool", "place_order");
  await expectCount(rows(page), 2);
  await choose(page, "Outcome", "Broke");
  await expectCount(rows(page), 1);
  await rows(page, /second tried place_order/).click();

  await page.reload();
  await expectShown(region(page, "Sent"));
  await expectCount(rows(page), 1);
  expect(await page.getByRole("combobox", { name: "Client" }).inputValue()).toBe("second");

  await page.goBack();
  await expectCount(rows(page), 2);
  await page.getByRole("button", { name: "Clear", exact: true }).click();
  await expectCount(rows(page, /tried/), 6);
});

test("Slower than keeps the rows that took longer", async ({ staple, shop }) => {
  const node = await staple.up((await shop.listen()).url);
  const client = await connect(node.mcp_url);
  await client.callTool(goodCall);
  await client.callTool(badCall);
  const stored = await staple.rowsWhen((all) => all.some(({ outcome }) => outcome === "failed"));
  const [slowest, next] = stored.map(({ latency_ms }) => latency_ms ?? 0).sort((a, b) => b - a);
  const page = await visit(node.inspector_url);

  await page.getByRole("textbox", { name: "Slower than" }).fill(String((slowest + next) / 2));

  await expect.poll(() => status(page).innerText()).toBe("1 match");
  await expectCount(rows(page), 1);
});

test("a row that stops matching leaves, unless it is being read", async ({ staple, shop }) => {
  const node = await staple.up(shop.command);
  const client = await connect(node.mcp_url);
  const calls = [1, 2].map(() => client.callTool({ name: "await_delivery" }));
  const page = await visit(node.inspector_url);
  await choose(page, "Outcome", "Still running");
  await expect.poll(() => status(page).innerText()).toMatch(/^\d matches$/);
  await expectCount(rows(page, /await_delivery/), 2);
  await rows(page, /await_delivery/)
    .first()
    .click();

  shop.deliver();
  await Promise.all(calls);

  await expectShown(rows(page, /await_delivery It worked/));
  await expectCount(rows(page, /await_delivery/), 1);
  await page.keyboard.press("Escape");
  await expectCount(rows(page, /await_delivery/), 0);
});

test("a long search shows its progress, and stops when the text changes", async ({
  staple,
  shop,
}) => {
  const node = await staple.up((await shop.listen()).url);
  const client = await connect(node.mcp_url);
  for (let count = 0; count < 3; count++) await client.callTool(badCall);
  await staple.rowsWhen((all) => all.filter(({ outcome }) => outcome === "failed").length === 3);
  const page = await visit(node.inspector_url);
  // Staple is asked for one row at a time, and each page after the first waits to be let through.
  const waiting: (() => Promise<void>)[] = [];
  await page.route(/\/attempts\?.*text=stapler/, (route: Route) => {
    const url = new URL(route.request().url());
    url.searchParams.set("limit", "1");
    const proceed = () => route.continue({ url: url.href });
    return url.searchParams.has("before") ? waiting.push(proceed) : proceed();
  });
  const progress = async () => Number(await page.getByRole("progressbar").getAttribute("value"));

  await searchBox(page).fill("stapler");
  await expect.poll(() => status(page).innerText()).toBe("1 match so far");
  const atFirst = await progress();
  await expect.poll(() => waiting).toHaveLength(1);
  await waiting[0]();
  await expectCount(rows(page), 2);
  expect(await progress()).toBeGreaterThan(atFirst);
  await expectAccessible(page);

  const abandoned = page.waitForEvent("requestfailed", (request) => /before=/.test(request.url()));
  await searchBox(page).fill("clientInfo");
  await abandoned;
  await expect.poll(() => status(page).innerText()).toBe("1 match");
  await expectCount(page.getByRole("progressbar"), 0);
});

test("a search that Staple refuses says why", async ({ staple, shop }) => {
  const node = await staple.up((await shop.listen()).url);
  const page = await visit(node.inspector_url);

  await searchBox(page).fill("x".repeat(1001));

  await expectShown(page.getByRole("alert").getByText("Search for at most 1000 bytes of text."));
  await expectAccessible(page);
});
