// The Playground's sidebar, its result panel, and its ties to the instance and the timeline.

import {
  expectAccessible,
  expectCount,
  expectShown,
  region,
  rows,
} from "../../../harness/browser.ts";
import { everythingCommand, expect, test } from "../../../harness/index.ts";
import { post } from "../../edge/rig/index.ts";
import { callWith } from "../open-row/stage.ts";
import {
  argumentsSent,
  button,
  changeMcp,
  entries,
  entry,
  execute,
  expectClipboard,
  expectText,
  field,
  openKitchen,
  openPlayground,
  outcome,
  result,
  select,
  tab,
  visitAt,
} from "./playground.ts";

const NOT_WHITELISTED = "This tool is not whitelisted. Execution may be rejected by the server.";

test("a tool is picked, executed and read in three tabs", async ({ staple }) => {
  const node = await staple.up(everythingCommand);
  const page = await visitAt(node, "/ui/mcps/playground");
  await page.getByRole("main").getByRole("link").click();
  await expectText(entry(page, "get-sum")).toContain("Returns the sum of two numbers");

  await select(page, "get-sum");
  await field(page, "a").fill("2");
  await field(page, "b").fill("3.5");
  const posted = page.waitForRequest(`**/mcps/${node.mcp_id}/tools/get-sum/execute`);
  await page.keyboard.press("Control+Enter");
  expect((await posted).postData()).toBe('{"params":{"a":2,"b":3.5}}');
  await expectText(await outcome(page, "Success")).toBe("The sum of 2 and 3.5 is 5.5.");
  await expectText(result(page).getByRole("tree")).toContain('"content"');
  await expectAccessible(page);

  const copied = async (name: string, matching: object) => {
    await tab(page, name).click();
    await button(result(page), "Copy").click();
    const read = () => page.evaluate(() => navigator.clipboard.readText());
    await expect.poll(async () => JSON.parse(await read())).toMatchObject(matching);
  };
  await copied("Response", { content: [{ type: "text" }] });
  await copied("Raw JSON", { result: { content: [{}] }, metadata: { code: null } });
  await copied("Request", { tool: "get-sum", params: { a: 2, b: 3.5 } });

  await field(page, "b").clear();
  await tab(page, "Response").click();
  const message = (await execute(page, "Error")).getByText(/Input validation error/);
  expect(await message.evaluate((p) => getComputedStyle(p).fontFamily)).toContain("monospace");
  expect(await message.evaluate((p) => getComputedStyle(p).color)).toBe("rgb(187, 31, 42)");
  await expectText(region(page, "Content")).toContain("Blame:");
  await button(result(page), "Copy").click();
  await expectClipboard(page).toBe(await message.textContent());

  await page.getByRole("link", { name: "See it in Activity" }).click();
  await expectText(region(page, "Came back")).toContain("Input validation error");
  await page.goBack();
  await outcome(page, "Error");
});

test("a filter dims tools, and a disabled instance rejects calls", async ({ staple, shop }) => {
  const { node, page } = await openPlayground(staple, shop.command);
  await select(page, "restock");
  await changeMcp(node, { tools_filter: ["describe_branch"] });
  await expectShown(page.getByRole("alert").getByText(NOT_WHITELISTED, { exact: true }));
  const opacityOf = (name: string) =>
    entry(page, name).evaluate((row) => getComputedStyle(row).opacity);
  expect([await opacityOf("refund"), await opacityOf("describe_branch")]).toEqual(["0.5", "1"]);
  await expectText(await execute(page, "Error")).toContain("restock");
  await expectAccessible(page);

  await changeMcp(node, { enabled: false });
  await expectShown(page.getByText("This MCP is disabled"));
  await select(page, "describe_branch");
  await expectCount(page.getByText(NOT_WHITELISTED), 0);
  await expectText(await execute(page, "Error")).toMatch(/disabled/i);
  expect(shop.received("tools/call")).toEqual([]);

  await changeMcp(node, { enabled: true });
  await execute(page, "Success");
});

test("a row opens in the Playground with its exact arguments", async ({ staple, shop }) => {
  const node = await staple.up((await shop.listen()).url);
  const sent = '{"quantity":1.0,"item":"stapler","postcode":"","order":18446744073709551615}';
  await post(node.mcp_url, callWith(sent, "place_order"));
  const page = await visitAt(node, `/s/${node.session}`);
  await rows(page, /place_order/).click();
  await page.getByRole("link", { name: "Open in the Playground" }).click();

  expect(await field(page, "quantity").inputValue()).toBe("1.0");
  expect(await field(page, "order").inputValue()).toBe("18446744073709551615");
  expect(await argumentsSent(page, staple)).toBe(sent);

  await field(page, "quantity").fill("2");
  await page.reload();
  expect(await field(page, "quantity").inputValue()).toBe("2");
});

test("a thousand tools are searched and walked by keyboard", async ({ staple }) => {
  const page = await openKitchen(staple, ["--recipes", "992"]);
  await expectShown(page.getByText("1,000 tools"));
  expect(await entries(page).count()).toBeLessThan(50);

  await page.getByRole("listbox", { name: "Tools" }).press("End");
  await page.keyboard.press("ArrowUp");
  await expectShown(page.getByRole("heading", { name: "recipe_991" }));
  await page.reload();
  await expectShown(entry(page, "recipe_990"));
  expect(await entry(page, "recipe_991").getAttribute("aria-selected")).toBe("true");

  await page.getByLabel("Search tools").fill("TONIGHT table");
  await expectShown(page.getByText("1 of 1,000 tools"));
  await page.keyboard.press("Enter");
  await expectShown(page.getByRole("heading", { name: "book_table" }));
  await button(page, "Definition").click();
  await expectText(page.getByRole("dialog")).toContain('"inputSchema"');
});
