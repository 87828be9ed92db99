// The session list, what can be done to a session, and "Connect a client".

import { readFileSync } from "node:fs";
import type { Page } from "playwright-core";
import { expectAccessible, expectCount, expectShown, rows, visit } from "../../harness/browser.ts";
import { connect, expect, test } from "../../harness/index.ts";
import { startUpstream } from "../edge/rig/index.ts";
import { badCall, goodCall } from "./traffic.ts";

const sessions = (page: Page) => page.getByRole("list", { name: "Sessions" }).getByRole("link");
const goToList = (page: Page) => page.getByRole("link", { name: "Sessions" }).click();

const press = (page: Page, name: string) =>
  page.getByRole("dialog").or(page.getByRole("alertdialog")).getByRole("button", { name }).click();

async function choose(page: Page, name: string) {
  await page.getByRole("button", { name: /^Actions for/ }).click();
  await page.getByRole("menuitem", { name }).click();
}

async function download(page: Page, format: string) {
  await choose(page, "Export");
  await page.getByRole("radio", { name: format }).check();
  const [file] = await Promise.all([page.waitForEvent("download"), press(page, "Download")]);
  return { name: file.suggestedFilename(), buffer: readFileSync(await file.path()) };
}

async function upload(page: Page, file: { name: string; buffer: Buffer }) {
  await page.getByRole("button", { name: "Import" }).click();
  await page.getByLabel("A JSON Lines file").setInputFiles({ ...file, mimeType: "text/plain" });
  await press(page, "Import");
}

test("a session is renamed from the list, by keyboard", async ({ staple }) => {
  const page = await visit((await staple.demo()).inspector_url);
  await goToList(page);
  await expectCount(sessions(page), 1);
  await page.getByRole("button", { name: /^Actions for/ }).press("Enter");
  await expectCount(page.getByRole("menuitem", { name: "Rename" }).and(page.locator(":focus")), 1);
  await expectAccessible(page);

  await page.keyboard.press("Enter");
  await expectCount(page.getByRole("textbox", { name: "Name" }).and(page.locator(":focus")), 1);
  await expectAccessible(page);
  await page.keyboard.type("Before the fix\n");

  await expectShown(sessions(page).filter({ hasText: "Before the fix" }));
  expect(await staple.sessions()).toMatchObject([{ name: "Before the fix" }]);
});

test("deleting asks first", async ({ staple, shop }) => {
  const node = await staple.up((await shop.listen()).url);
  const page = await visit(node.inspector_url);
  const ids = async () => (await staple.sessions()).map(({ id }) => id);

  await choose(page, "Delete");
  await expectShown(page.getByRole("alertdialog").getByText("gone for good"));
  await expectAccessible(page);
  await press(page, "Cancel");
  expect(await ids()).toContain(node.session);

  await choose(page, "Delete");
  await press(page, "Delete");
  await page.waitForURL(`${node.api_url}/`);
  await expectCount(sessions(page).filter({ hasText: node.session }), 0);
  expect(await ids()).not.toContain(node.session);
});

test("sessions are searched, grouped and deleted together", async ({ staple, shop }) => {
  const node = await staple.up((await shop.listen()).url);
  await (await connect(node.mcp_url)).callTool(badCall);
  await staple.run(["call", "ping_me", "--on", (await startUpstream()).url]);
  const page = await visit(node.inspector_url);
  await choose(page, "New session");
  await press(page, "Start");
  await expectShown(page.getByRole("heading", { name: "Waiting for an agent" }));
  await goToList(page);
  await expectCount(sessions(page), 2);
  const tick = (name: string | RegExp) => page.getByRole("checkbox", { name }).click();

  await tick("Show one-off sessions");
  await tick("Group by server");
  await page.reload();
  await expectCount(page.getByRole("list", { name: /^Sessions of/ }), 2);
  await sessions(page).filter({ hasText: "One-off" }).click();
  await expectShown(page.getByRole("link", { name: /^Problems/ }));
  await page.goBack();

  await page.getByRole("searchbox").fill(node.session.toUpperCase());
  await expectCount(sessions(page), 1);
  await expectShown(sessions(page).getByText("1 problem"));
  await page.getByRole("searchbox").fill("");
  await tick("Group by server");
  await expectCount(sessions(page), 3);
  await tick(/^Select All servers/);
  await expectAccessible(page);

  await page.route(`**/sessions/${node.session}`, (route) => route.abort());
  await page.getByRole("button", { name: "Delete 3 selected" }).click();
  await press(page, "Delete");
  await expectShown(page.getByRole("heading", { name: "Deleted 2 of 3 sessions" }));
  expect(await page.getByRole("alert").innerText()).toContain(node.session);
  await press(page, "Done");
  await expectShown(page.getByRole("button", { name: "Delete 1 selected" }));
  await expectCount(sessions(page).filter({ hasText: "One-off" }), 0);
});

test("a new session takes the traffic from then on", async ({ staple, shop }) => {
  const node = await staple.up((await shop.listen()).url);
  const client = await connect(node.mcp_url, { era: "modern" });
  await client.callTool(badCall);
  const page = await visit(node.inspector_url);
  await expectShown(rows(page, /hmm, that broke/));

  await choose(page, "New session");
  await press(page, "Start");
  await expectShown(page.getByRole("heading", { name: "Waiting for an agent" }));
  await client.callTool(goodCall);

  await expectShown(rows(page, /It worked/));
  await expectCount(rows(page), 1);
  await goToList(page);
  await expectCount(sessions(page), 2);
});

test("a session is exported in both formats, and imported again", async ({ staple, shop }) => {
  const node = await staple.up((await shop.listen()).url);
  await (await connect(node.mcp_url)).callTool(badCall);
  const page = await visit(node.inspector_url);
  await expectShown(rows(page, /hmm, that broke/));

  const har = await download(page, "HAR");
  expect(har.name).toBe(`staple-${node.session}.har`);
  expect(JSON.parse(har.buffer.toString()).log.entries).not.toEqual([]);

  const lines = await download(page, "JSON Lines");
  await goToList(page);
  await upload(page, lines);
  await expectShown(page.getByRole("banner").getByText("Imported", { exact: true }));
  await rows(page, /my-client tried place_order .* hmm, that broke/).click();
  await expectShown(page.getByText(/staple replay \S+ --on TARGET/));
  expect(await page.getByRole("button", { name: /try (it )?again/i }).count()).toBe(0);
  await page.getByRole("link", { name: "Handshake" }).click();
  await expectShown(page.getByRole("heading", { name: /has no server to check/ }));
});

test("a file that cannot be imported is named, with what is wrong", async ({ staple }) => {
  const page = await visit((await staple.demo()).inspector_url);
  await goToList(page);

  await upload(page, { name: "notes.txt", buffer: Buffer.from("Buy staples\n") });

  await expectShown(page.getByRole("alert").filter({ hasText: "notes.txt" }));
  await expectAccessible(page);
  expect(await staple.sessions()).toHaveLength(1);
});

test("the empty state leads to a snippet for each client", async ({ staple, shop }) => {
  const node = await staple.up((await shop.listen()).url);
  const page = await visit(node.inspector_url, {
    permissions: ["clipboard-read", "clipboard-write"],
  });
  const button = page.getByRole("main").getByRole("button", { name: "Connect a client" });
  await expectShown(button);
  await expectAccessible(page);

  await button.click();
  await expectShown(page.getByRole("tabpanel").getByText("claude mcp add"));
  await page.getByRole("tab", { name: "Cursor" }).click();
  await press(page, "Copy the snippet for Cursor");

  const { mcpServers } = JSON.parse(await page.evaluate(() => navigator.clipboard.readText()));
  expect(Object.values(mcpServers)).toEqual([{ url: node.mcp_url }]);
  await expectAccessible(page);
});
