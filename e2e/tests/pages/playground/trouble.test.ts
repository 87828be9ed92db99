// A server that hangs, crashes, restarts or wants a sign-in is named as such, and the next call works.

import { expectAccessible, expectCount, expectShown, region } from "../../../harness/browser.ts";
import { everythingCommand, expect, startEverything, test } from "../../../harness/index.ts";
import { startGuarded } from "../../../servers/guarded/guarded.ts";
import {
  button,
  execute,
  expectText,
  field,
  jsonEditor,
  openKitchen,
  openPlayground,
  outcome,
  select,
} from "./playground.ts";

test("a call that hangs is cancelled or times out, and a crash is named", async ({ staple }) => {
  const page = await openKitchen(staple);
  await select(page, "simmer");
  await button(page, "Execute").click();
  await expectText(region(page, "Running call")).toMatch(/1 of 2\s+Bubbling/);
  await expectText(region(page, "Log")).toBe("warning The pot is on");
  expect(await page.getByRole("progressbar").getAttribute("value")).toBe("1");
  expect(await button(page, "Execute").getAttribute("aria-busy")).toBe("true");
  await expectAccessible(page);
  await button(page, "Cancel").click();
  await expectText(await outcome(page, "Error")).toMatch(/cancelled/i);
  await staple.row({ tool: "simmer", outcome: "cancelled" });

  await field(page, "Timeout in seconds").fill("0.3");
  await expectText(await execute(page, "Error")).toMatch(/300 ?ms|0\.3 ?s/);
  await field(page, "Timeout in seconds").clear();

  await select(page, "flambe");
  await expectText(await execute(page, "Error")).toContain("The pan caught fire");
  await select(page, "pay");
  await execute(page, "Success");
  const rows = await staple.rowsWhen((rows) => rows.some(({ tool }) => tool === "pay"));
  expect(rows.filter(({ tool }) => tool === "flambe")).toHaveLength(1);
});

test("a legacy server that stops and restarts needs no reconnecting", async ({ staple }) => {
  const server = await startEverything();
  const { page } = await openPlayground(staple, server.url);
  await select(page, "echo");
  await field(page, "message").fill("still here");
  await execute(page, "Success");

  await server.stop();
  await expectText(await execute(page, "Error")).toMatch(/refused|listening/i);
  await button(page, "Refresh tools").click();
  await expectText(page.getByRole("alert")).toMatch(/refused|listening/i);

  await server.restart();
  await expectText(await execute(page, "Success")).toBe("Echo: still here");
});

test("a call says so when Staple itself goes away", async ({ staple, shop }) => {
  const { node, page } = await openPlayground(staple, (await shop.listen()).url);
  await select(page, "await_delivery");
  await button(page, "Execute").click();
  await expect.poll(() => shop.received("tools/call").length).toBe(1);

  await node.stop("SIGKILL");
  await expectText(await outcome(page, "Error")).toContain("may have reached the server");
  await expectShown(page.getByText("this page will catch up by itself"));
});

test("with four calls waiting, a fifth is held back until one is cancelled", async ({ staple }) => {
  const { page } = await openPlayground(staple, everythingCommand);
  async function start(tool: string, params: object) {
    await select(page, tool);
    await button(page, "JSON").click();
    await jsonEditor(page).fill(JSON.stringify(params));
    await button(page, "Execute").click();
  }
  await start("trigger-long-running-operation", { duration: 600 });
  await start("trigger-elicitation-request", {});
  await start("trigger-sampling-request", { prompt: "Wait" });
  await start("trigger-url-elicitation", { url: "https://example.com/" });
  await expectCount(page.getByText("Asks you", { exact: true }), 3);
  await start("get-sum", { a: 1, b: 2 });
  await expectText(await outcome(page, "Error")).toContain("4 calls are running already");

  await select(page, "trigger-elicitation-request");
  await button(page, "Cancel").click();
  await expectText(await outcome(page, "Error")).toMatch(/cancelled/i);
  await button(page, "Execute").click();
  await expectShown(button(page, "Accept"));
});

test("a server that wants a sign-in, and later a wider one, gets them", async ({ staple }) => {
  const notebook = await startGuarded();
  const { page } = await openPlayground(staple, notebook.url);
  await expectShown(page.getByRole("link", { name: "See where it stopped" }));
  await expectAccessible(page);
  await button(page, "Sign in").click();
  await select(page, "read_note");
  await expectText(await execute(page, "Success")).toBe("Buy staples");

  await select(page, "write_note");
  const refusal = await execute(page, "Error");
  await refusal.getByRole("button", { name: /^Sign in/ }).click();
  await expectText(refusal.getByRole("definition").nth(1)).toContain("notes:write");
  expect(notebook.ran).toEqual(["read_note"]);
  await expectText(await execute(page, "Success")).toBe("Written");
});
