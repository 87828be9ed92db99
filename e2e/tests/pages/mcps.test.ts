// The set-up pages: the user's MCPs, the edit page, the catalog and import.

import type { Page } from "playwright-core";
import {
  expectAccessible,
  expectCount,
  expectShown,
  region,
  visit,
} from "../../harness/browser.ts";
import { encodings, sampleOf } from "../catalog/lists.ts";
import {
  change,
  connect,
  expect,
  hello,
  mcps,
  result,
  rpcError,
  type Staple,
  serve,
  startUpstream,
  test,
} from "../catalog/rig.ts";

const button = (page: Page, name: string) => page.getByRole("button", { name, exact: true });
const link = (page: Page, name: string) => page.getByRole("link", { name, exact: true });
const radio = (page: Page, name: string) => page.getByRole("radio", { name });
const items = (page: Page, name: string) => page.getByRole("list", { name }).getByRole("listitem");
const said = (page: Page, role: "alert" | "status", hasText: string | RegExp) =>
  expectShown(page.getByRole(role).filter({ hasText }));

async function open(node: { inspector_url: string }, path: string) {
  const { origin, hash } = new URL(node.inspector_url);
  return visit(origin + path + hash);
}

async function choose(page: Page, of: string, name: string) {
  await button(page, `Actions for ${of}`).click();
  await page.getByRole("menuitem", { name }).click();
}

async function addPair(page: Page, noun: string, name: string, value: string) {
  await button(page, `Add a ${noun}`).click();
  await page.keyboard.type(name);
  await page.keyboard.press("Tab");
  await page.keyboard.insertText(value);
}

async function save(page: Page) {
  await button(page, "Save").click();
  await said(page, "status", "Saved.");
}

const only = async (staple: Staple) => (await mcps(staple, "list"))[0];

test("a newcomer adds a command in one step, and then a second MCP of it", async ({
  staple,
  shop,
}) => {
  const page = await visit((await serve(staple)).inspector_url);
  await link(page, "MCPs").click();
  await expectShown(page.getByRole("heading", { name: "You have no MCP yet" }));
  await button(page, "Add an MCP").last().click();
  await radio(page, "Command").check();
  await expectAccessible(page);
  await page.getByLabel("Command line").fill("node 'unclosed");
  await button(page, "Add").click();
  await said(page, "alert", /quot/);

  await page.getByLabel("Command line").fill(shop.command.join(" "));
  await page.getByLabel("Name").fill("Corner shop");
  await page.keyboard.press("Enter");

  await expectCount(items(page, "Whitelist"), 6);
  await addPair(page, "variable", "SHOP_BRANCH", "north");
  await page.getByLabel("Revision").selectOption("2025-06-18");
  await page.getByLabel("Roots").fill("file:///srv/a\n\nfile:///srv/b\n");
  await save(page);
  expect(await only(staple)).toMatchObject({
    revision: "2025-06-18",
    roots: ["file:///srv/a", "file:///srv/b"],
  });
  const called = await staple.run(["call", "describe_branch", "--on", "corner-shop"]);
  expect(called.stdout).toContain("Branch north");

  await link(page, "Your MCPs").click();
  await button(page, "Add an MCP").click();
  await radio(page, "Catalog").check();
  await button(page, "Add").click();
  await expectShown(button(page, "Playground"));
  await link(page, "Catalog").click();
  await expectShown(items(page, "Servers").filter({ hasText: "2 MCPs" }));
});

test("the list shows what runs, switches it off, opens it and deletes it", async ({
  staple,
  shop,
}) => {
  const node = await staple.up((await shop.listen()).url, ["--name", "shop"]);
  const agent = await connect(node.mcp_url);
  const page = await open(node, "/ui/mcps");
  const row = items(page, "MCPs");
  await expectShown(row.filter({ hasText: "Live" }).getByText(node.mcp_url));
  expect(await link(page, `Session ${node.session}`).getAttribute("href")).toBe(
    `/s/${node.session}`,
  );

  await page.getByRole("switch", { name: "Enable shop" }).press("Space");
  await expectShown(row.getByText("Disabled", { exact: true }));
  await expect(agent.listTools()).rejects.toThrow(/disabled/i);
  await mcps(staple, "set", "shop", "--no-tools");
  await expectShown(row.getByText("All tools blocked"));
  await expectAccessible(page);

  await link(page, "Open shop in the Playground").click();
  await page.waitForURL(`${node.api_url}/ui/mcps/playground?id=${node.mcp_id}*`);
  await page.goBack();
  await mcps(staple, "add", "http://127.0.0.1:9/mcp", "--name", "spare");
  await choose(page, "spare", "Delete");
  await button(page, "Delete").click();
  await expectCount(row, 1);

  await node.stop();
  await said(page, "alert", "Lost the connection");
  await expectCount(row, 1);
});

test("a stored secret is never shown, and survives the edits around it", async ({
  staple,
  shop,
}) => {
  const { url } = await shop.listen("http", ["planted-token"]);
  const page = await open(await serve(staple), "/ui/mcps");
  await button(page, "Add an MCP").first().click();
  await expectCount(page.getByLabel("Server URL").and(page.locator(":focus")), 1);
  await page.keyboard.type(`${url}?api_key=planted-query\n`);
  await expectShown(page.getByRole("alert").getByRole("link", { name: "See where it stopped" }));

  await radio(page, "Headers").check();
  await addPair(page, "header", "Authorization", "Bearer planted-token");
  await button(page, "Fetch tools").click();
  await said(page, "status", "6 tools");
  expect(await page.content()).not.toContain("planted-");

  await page.reload();
  await addPair(page, "header", "X-Till", "7");
  await page.getByLabel("Slug").fill("not a slug");
  await button(page, "Save").click();
  await said(page, "alert", /slug/i);
  await expectAccessible(page);
  await page.getByLabel("Slug").fill("till");
  await radio(page, "OAuth").check();
  await page.getByText("OAuth client").click();
  await page.getByLabel("Client secret").fill("planted-client-secret");
  await expectAccessible(page);
  await radio(page, "Headers").check();
  await save(page);
  await link(page, "Catalog").click();
  await page.getByRole("button", { name: /^Actions for/ }).click();
  await page.getByRole("menuitem", { name: "Edit" }).click();
  await page.getByLabel("Description").fill("Takes orders");
  expect(await page.content()).not.toContain("planted-");
  await button(page, "Save").click();
  await expectShown(items(page, "Servers").getByText("Takes orders"));

  expect(await only(staple)).toMatchObject({ oauth: { has_client_secret: true } });
  expect((await staple.run(["tools", "till"])).code).toBe(0);
  expect(shop.received("tools/list").at(-1)).toMatchObject({
    url: "/mcp?api_key=planted-query",
    headers: { authorization: "Bearer planted-token", "x-till": "7" },
  });
});

test("a whitelist among 1,000 tools, where no filter and an empty one differ", async ({
  staple,
}) => {
  const tools = Array.from({ length: 1000 }, (_, index) => ({
    name: `tool_${index}`,
    description: `<img src=x> does thing ${index}`,
    inputSchema: { type: "object" },
  }));
  const upstream = await startUpstream((exchange) => {
    const { id, method } = JSON.parse(exchange.body.toString() || "{}");
    if (id === undefined) exchange.answer("", 202);
    else if (method === "tools/list") exchange.answer(result(id, { tools }));
    else if (method === "initialize") exchange.answer(result(id, JSON.parse(hello).result));
    else exchange.answer(rpcError(id, -32601, "Method not found"));
  });
  const node = await serve(staple);
  const [{ id }] = await mcps(staple, "add", upstream.url);
  await change(node, id, { tools_filter: ["retired", "tool_1"] });
  const page = await open(node, `/ui/mcps/edit?id=${id}`);
  const tick = (name: string) => page.getByRole("checkbox", { name, exact: true });
  const saved = async () => {
    await save(page);
    return (await only(staple)).tools_filter;
  };

  await button(page, "Fetch tools").click();
  await said(page, "status", "2 of 1,001 allowed");
  await expectShown(region(page, "Tools").getByText("<img src=x> does thing 0"));
  expect(await items(page, "Whitelist").count()).toBeLessThan(40);
  await tick("retired").uncheck();
  await page.keyboard.press("End");
  await page.keyboard.press("Space");
  await expectAccessible(page);
  expect(await saved()).toEqual(["tool_1", "tool_999"]);

  await button(page, "Select none").click();
  await said(page, "status", "every tool is blocked");
  expect(await saved()).toEqual([]);

  await page.getByLabel("Find a tool").fill("TOOL_99");
  await button(page, "Select all of these").click();
  expect(await saved()).toHaveLength(11);

  await page.getByLabel("Find a tool").clear();
  await button(page, "Select all").click();
  expect(await saved()).toHaveLength(1000);

  await radio(page, "No filter").check();
  expect(await saved()).toBeNull();

  await tick("tool_0").uncheck();
  await said(page, "status", "999 of 1,000 allowed");
  await button(page, "Discard").click();
  expect(await radio(page, "No filter").isChecked()).toBe(true);

  await mcps(staple, "remove", id);
  await expectShown(page.getByRole("heading", { name: "There is no such MCP" }));
});

test("the catalog's switch and Delete reach a server's MCPs", async ({ staple }) => {
  const page = await open(await serve(staple), "/ui/mcps/servers");
  await button(page, "Add a server").first().click();
  await page.getByLabel("Server URL").fill("127.0.0.1:9/mcp");
  await page.getByLabel("Name").fill("Orders");
  await button(page, "Add").click();
  await expectShown(items(page, "Servers").getByText("http://127.0.0.1:9/mcp"));
  await mcps(staple, "add", "127.0.0.1:9/mcp");

  await page.getByRole("switch", { name: "Enable Orders" }).click();
  await expectShown(page.getByText("Disabled for all its MCPs"));
  await expectAccessible(page);
  await link(page, "Your MCPs").click();
  await expectShown(items(page, "MCPs").getByText("Disabled in the catalog"));

  await link(page, "Catalog").click();
  await choose(page, "Orders", "Delete");
  await expectShown(page.getByRole("alertdialog").getByText("its 1 MCP"));
  await button(page, "Delete").click();
  await expectShown(page.getByRole("heading", { name: "The catalog is empty" }));
  expect(await mcps(staple, "list")).toEqual([]);
});

test("an import is previewed, asks for its inputs, and then stores", async ({ staple }) => {
  const page = await open(await serve(staple), "/ui/mcps/import");
  const entries = items(page, "Entries");
  await page.getByLabel("Or paste it").fill('{ "mcpServers": {\n oops');
  await said(page, "alert", "line 2");
  await page.getByLabel("Or paste it").fill('"good": { "command": "a" }, "bad": { "command": 7 },');
  await expectShown(entries.filter({ hasText: /bad.*Will be skipped.*command/ }));

  await page.getByLabel("Configuration file").setInputFiles({
    name: "mcp.json",
    mimeType: "application/json",
    buffer: encodings["UTF-16 as PowerShell saves it"](sampleOf("vscode")),
  });
  await said(page, "status", "3 servers found, read as VS Code would");
  await expectShown(button(page, "Import 2 servers"));
  await expectAccessible(page);
  await page.getByLabel("Token for the ticket system").pressSequentially("planted-answer");
  await expectShown(button(page, "Import 3 servers"));
  expect(await mcps(staple, "list")).toEqual([]);

  await button(page, "Import 3 servers").click();

  await expectShown(page.getByRole("heading", { name: "Imported 3 servers" }));
  expect(await page.content()).not.toContain("planted-");
  await link(page, "See your MCPs").click();
  await expectCount(items(page, "MCPs"), 3);
});

test("moving a server to another origin warns that its MCPs lose their headers", async ({
  staple,
}) => {
  const node = await serve(staple);
  const [{ id, server }] = await mcps(staple, "add", "http://127.0.0.1:9/mcp");
  await change(node, id, { auth: "headers", headers: [{ name: "X-Till", value: "7" }] });
  await change(node, server.id, { name: "Orders" }, "servers");
  const page = await open(node, "/ui/mcps/servers");
  await choose(page, "Orders", "Edit");
  await expectCount(page.getByText("Private", { exact: true }), 0);
  await page.getByLabel("Server URL").fill("http://127.0.0.1:10/mcp");
  await expectShown(page.getByRole("note").getByText("removes all their stored headers"));
  await expectAccessible(page);

  await button(page, "Save").click();
  await expectShown(items(page, "Servers").getByText("http://127.0.0.1:10/mcp"));
  expect((await only(staple)).headers).toEqual([]);
});
