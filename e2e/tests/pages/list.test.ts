// The list of rows: what each says, the Problems filter, and following the tail.

import {
  expectAccessible,
  expectCount,
  expectShown,
  region,
  rows,
  visit,
} from "../../harness/browser.ts";
import { connect, expect, test } from "../../harness/index.ts";
import { request, result, startUpstream, toolCall, toolResult } from "../edge/rig/index.ts";
import { badCall, goodCall, post } from "./traffic.ts";

test("Problems has only what failed, and survives a reload", async ({ staple, shop }) => {
  const node = await staple.up((await shop.listen()).url);
  const client = await connect(node.mcp_url);
  await client.callTool(goodCall);
  const page = await visit(node.inspector_url);

  await page.getByRole("link", { name: "Problems 0" }).click();
  await expectShown(page.getByText("Nothing has gone wrong. That's the good outcome."));

  await client.callTool(badCall);
  await client.callTool(goodCall);
  await expectShown(page.getByRole("link", { name: "Problems 1" }));
  await page.getByRole("link", { name: "Failed rows 1" }).click();
  await rows(page, /hmm, that broke/).click();
  await page.reload();

  await expectShown(region(page, "Sent"));
  await expectCount(rows(page), 1);
  await page.getByRole("link", { name: "All", exact: true }).click();
  await expectCount(rows(page, /place_order/), 3);
});

test("follows the tail, holds still for a reader, and pages back", async ({ staple, shop }) => {
  const node = await staple.up((await shop.listen()).url);
  const client = await connect(node.mcp_url);
  for (let count = 0; count < 700; count++) await client.ping();
  await staple.rowsWhen((stored) => stored.length > 700);
  const page = await visit(node.inspector_url);
  const scroller = page.getByRole("list", { name: "Attempts" }).locator("..");

  await client.callTool(goodCall);
  await expectShown(rows(page, /place_order It worked/));
  expect(await rows(page).count()).toBeLessThan(60);

  const first = rows(page, /plugged in/);
  await expect
    .poll(async () => {
      await scroller.evaluate((list) => list.scrollTo({ top: 0 }));
      return first.isVisible();
    })
    .toBe(true);
  const place = await first.boundingBox();
  await client.callTool(badCall);
  await expectShown(page.getByRole("link", { name: "Problems 1" }));
  expect(await first.boundingBox()).toEqual(place);

  await page.getByRole("button", { name: "1 new row" }).click();
  await expectShown(rows(page, /hmm, that broke/));

  const [oldest] = await staple.rows();
  await page.goto(`${node.api_url}/s/${node.session}?open=${oldest.id}`);
  await expect.poll(() => region(page, "Sent").innerText()).toContain('"method": "initialize"');
});

test("each member of a batch has a row of its own", async ({ staple, shop }) => {
  const node = await staple.up((await shop.listen()).url);
  const page = await visit(node.inspector_url);
  const call = (name: string) => ({
    jsonrpc: "2.0",
    id: name,
    method: "tools/call",
    params: { name },
  });
  await post(node.mcp_url, JSON.stringify([call("first"), call("second")]));

  await rows(page, /tried second/).click();
  await page.reload();

  await expectCount(region(page, "Sent"), 1);
  expect(await rows(page, /tried first/).getAttribute("aria-expanded")).toBe("false");
  expect(await rows(page, /tried second/).getAttribute("aria-expanded")).toBe("true");
});

test("works by keyboard on a phone's width", async ({ staple, shop }) => {
  const node = await staple.up((await shop.listen()).url);
  const client = await connect(node.mcp_url);
  await client.callTool(badCall);
  await client.callTool(goodCall);
  const page = await visit(node.inspector_url, { viewport: { width: 390, height: 800 } });

  await rows(page, /place_order It worked/).press("ArrowUp");
  await page.keyboard.press("Enter");

  const sent = await region(page, "Sent").boundingBox();
  const cameBack = await region(page, "Came back").boundingBox();
  await expect.poll(() => region(page, "Sent").innerText()).toContain('"quantity": 12');
  expect(cameBack?.x).toBe(sent?.x);
  expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(390);
  await page.keyboard.press("Escape");
  await expectCount(region(page, "Sent"), 0);
});

test("a row shows its notes' blame, and about 25 rows fit a laptop's screen", async ({
  staple,
  shop,
}) => {
  const node = await staple.up((await shop.listen()).url);
  const client = await connect(node.mcp_url);
  await client.listTools();
  for (let count = 0; count < 40; count++) await client.ping();
  await client.callTool({ name: "place_order", arguments: { item: "stapler", quantity: "two" } });
  const page = await visit(node.inspector_url);

  const blamed = rows(page, /tried place_order .* Blame: agent hmm, that broke/);
  expect(await blamed.getByTitle(/\$\.quantity/).innerText()).toBe("Blame: agent");
  const row = await blamed.boundingBox();
  const list = await page.getByRole("list", { name: "Attempts" }).locator("..").boundingBox();
  expect(Number(list?.height) / Number(row?.height)).toBeGreaterThanOrEqual(24);
  await expectAccessible(page);
});

test("a closed row has its arguments, its reason or result, and what a blame is for", async ({
  staple,
}) => {
  const tools = [{ name: "find", inputSchema: { type: "object", required: ["q"] } }];
  const upstream = await startUpstream((exchange) => {
    const { id, method, params } = JSON.parse(exchange.body.toString());
    if (method === "tools/list") exchange.answer(result(id, { tools }));
    else if (params.arguments.q) exchange.answer(toolResult(id, "No such column", true));
    else exchange.answer(toolResult(id, `<b>Found</b> ${"W".repeat(500)}`));
  });
  const node = await staple.up(upstream.url);
  await post(node.mcp_url, request(0, "tools/list"));
  await post(node.mcp_url, toolCall(1, "find", { q: "boom" }));
  await post(node.mcp_url, toolCall(2, "find", { page: 2 }));
  const page = await visit(node.inspector_url);
  const red = rows(page, /^failed/);
  const green = rows(page, /It worked Blame: agent · invalid arguments/);

  for (const [width, height] of [
    [1440, 26],
    [390, 44],
  ]) {
    await page.setViewportSize({ width, height: 800 });
    await expect.poll(async () => (await red.boundingBox())?.height).toBe(height);
    await expectShown(red.getByText('q="boom"'));
    await expectShown(red.getByText("No such column"));
    await expectShown(green.getByText("<b>Found</b>"));
    const [above, below] = [await red.boundingBox(), await green.boundingBox()];
    expect(Number(below?.y) - Number(above?.y)).toBe(height);
    expect(await green.evaluate((row) => row.scrollWidth)).toBeLessThanOrEqual(width);
  }
});

test("background rows are hidden until asked for, and every view counts them", async ({
  staple,
  shop,
}) => {
  const node = await staple.up((await shop.listen()).url);
  await (await connect(node.mcp_url)).callTool(badCall);
  await staple.replay((await staple.row({ outcome: "failed" })).id);
  const page = await visit(node.inspector_url);
  await expectShown(rows(page, /Replaying place_order/));
  await expectShown(page.getByText("Background rows are hidden."));
  const listed = await rows(page).count();

  await page.getByRole("link", { name: "Show background rows" }).click();
  await page.reload();
  await expect.poll(() => rows(page).count()).toBeGreaterThan(listed);

  const total = await rows(page).count();
  await expectShown(page.getByText(`${total} attempts in this session`));
  await page.getByRole("link", { name: "Hide background rows" }).click();
  await expectCount(rows(page), listed);
  await expectShown(page.getByText(`${total} attempts in this session`));
  await page.getByRole("link", { name: "Sessions" }).click();
  await expectShown(page.getByText(`${total} attempts`, { exact: true }));
});

test("a row of plain HTTP names its client", async ({ staple, shop }) => {
  const node = await staple.up((await shop.listen()).url);
  const page = await visit(node.inspector_url);

  await fetch(node.mcp_url, { method: "DELETE", headers: { "user-agent": "curl/8.5.0" } });

  await expectShown(rows(page, /DELETE \/mcp from curl/));
});

test("a declined method is not a problem", async ({ staple, shop }) => {
  const node = await staple.up((await shop.listen()).url);
  const client = await connect(node.mcp_url);
  await expect(client.request({ method: "prompts/list" })).rejects.toThrow();
  const page = await visit(node.inspector_url);

  await expectShown(rows(page, /my-client called prompts\/list Your server declined declined/));
  await expectShown(page.getByRole("link", { name: "Problems 0" }));
});

test("an open row stays put while new rows are counted", async ({ staple, shop }) => {
  const node = await staple.up((await shop.listen()).url);
  const client = await connect(node.mcp_url);
  await client.callTool(badCall);
  const page = await visit(node.inspector_url);
  const open = rows(page, /hmm, that broke/);
  await open.click();
  await expectShown(region(page, "Sent"));
  const place = await open.boundingBox();

  for (let count = 0; count < 60; count++) await client.ping();
  await client.callTool(goodCall);

  const offer = page.getByRole("button", { name: /^\d\d new rows$/ });
  await expectShown(offer);
  expect(await open.boundingBox()).toEqual(place);
  await expectAccessible(page);
  await offer.click();
  await expectShown(rows(page, /place_order It worked/));
  await expectCount(offer, 0);
});

test("j, k, Enter, r and / do what the hint says", async ({ staple, shop }) => {
  const node = await staple.up((await shop.listen()).url);
  const client = await connect(node.mcp_url);
  await client.callTool(badCall);
  await client.callTool(goodCall);
  const page = await visit(node.inspector_url);
  await expectShown(rows(page, /place_order It worked/));
  const hint = await page.getByRole("list", { name: "Keys" }).innerText();
  expect(hint.replace(/\s+/g, " ")).toBe("j k move Enter open r try it again / search");

  for (const key of ["k", "k", "k", "j", "Enter"]) await page.keyboard.press(key);
  await expect.poll(() => region(page, "Sent").innerText()).toContain('"quantity": 12');

  for (const key of ["j", "r"]) await page.keyboard.press(key);
  await expectShown(rows(page, /Replaying place_order Replay It worked/));

  await page.keyboard.type("/jkr");
  await expectShown(page.getByRole("heading", { name: "No row matches" }));
  expect(await page.getByRole("searchbox", { name: "Search payloads" }).inputValue()).toBe("jkr");
  expect(shop.received("tools/call")).toHaveLength(3);
});

test("a row can be clicked while new ones stream past", async ({ staple, shop }) => {
  const node = await staple.up((await shop.listen()).url);
  const client = await connect(node.mcp_url);
  const burst = () => Promise.all(Array.from({ length: 40 }, () => client.ping()));
  await burst();
  const page = await visit(node.inspector_url);
  await expect.poll(() => rows(page).count()).toBeGreaterThan(25);

  await page.mouse.move(400, 400);
  await Promise.all([burst(), page.mouse.down()]);
  await burst();
  await expectShown(page.getByRole("button", { name: /new rows$/ }));
  await page.mouse.up();

  await expectShown(region(page, "Sent"));
});
