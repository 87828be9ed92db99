// Sealed secrets in an open row, and passwords in the Playground's forms.

import { expectAccessible, expectCount, expectShown, region, rows } from "../../harness/browser.ts";
import { connect, expect, type Staple, test } from "../../harness/index.ts";
import { startBank, storageOf } from "./bank.ts";
import { openRow } from "./open-row/stage.ts";
import {
  button,
  execute,
  expectText,
  field,
  jsonEditor,
  openPlayground,
  select,
  tab,
} from "./playground/playground.ts";

const LOG_IN = { user: "ann", password: "planted-password" };

async function openLogIn(staple: Staple, args: Record<string, string>, token?: string) {
  const bank = await startBank();
  const node = await staple.up(bank.url);
  const headers = token === undefined ? undefined : { authorization: `Bearer ${token}` };
  const agent = await connect(node.mcp_url, { headers });
  await agent.callTool({ name: "log_in", arguments: args });
  const page = await openRow(node, /^ok .*log_in/);
  return { page, sent: () => bank.received("tools/call").map((call) => call.arguments) };
}

test("a sealed password is revealed until it is hidden or its row closes", async ({ staple }) => {
  const { page } = await openLogIn(staple, LOG_IN);
  const sent = region(page, "Sent");
  await expectText(sent).toContain("[redacted]");
  expect(await page.content()).not.toContain("planted-");

  await button(page, "Reveal").click();
  await expectText(sent).toContain("planted-password");
  expect(await storageOf(page)).not.toContain("planted-");
  await expectAccessible(page);
  await button(page, "Hide").click();
  await expectText(sent).toContain("[redacted]");

  await button(page, "Reveal").click();
  await expectText(sent).toContain("planted-password");
  await rows(page, /log_in/).click();
  await expectCount(sent, 0);
  await rows(page, /log_in/).click();
  await expectText(sent).toContain("[redacted]");
  expect(await page.content()).not.toContain("planted-");

  await rows(page).first().click();
  await expectText(sent).toContain("protocolVersion");
  await expectCount(button(page, "Reveal"), 0);
});

test("an edited replay sends the real password, or a new one that is not stored", async ({
  staple,
}) => {
  const { page, sent } = await openLogIn(staple, LOG_IN);
  await button(page, "Reveal").click();
  await expectText(region(page, "Sent")).toContain("planted-password");
  await button(page, "Edit and try again").click();
  const editor = field(page, "Arguments");
  const shown = await editor.inputValue();
  expect(shown).toContain("[redacted]");

  await editor.fill(shown.replace("ann", "bob"));
  await button(page, "Send edited call").click();
  await expect.poll(() => sent()[1]).toEqual({ ...LOG_IN, user: "bob" });
  await expectShown(page.getByRole("list", { name: "Replays" }).getByText("$.user"));
  await expectAccessible(page);

  await editor.fill(shown.replace("[redacted]", "planted-anew"));
  await button(page, "Send edited call").click();
  await expect.poll(() => sent()[2]).toEqual({ ...LOG_IN, password: "planted-anew" });
  expect(await storageOf(page)).not.toContain("planted-");
});

test("the Playground gets a row's real secrets, and stores none of them", async ({ staple }) => {
  const args = { ...LOG_IN, note: "It is planted-password." };
  const { page, sent } = await openLogIn(staple, args);
  await page.getByRole("link", { name: "Open in the Playground" }).click();
  await expectShown(page.getByText("These values hold a secret of the recorded call"));
  await field(page, "user").fill("bob");
  await execute(page, "Success");
  expect(sent()[1]).toEqual({ ...args, user: "bob" });
  expect(await storageOf(page)).not.toContain("planted-");
  await expectAccessible(page);

  await button(page, "Reset").click();
  await field(page, "user").fill("cy");
  await page.reload();
  expect(await field(page, "user").inputValue()).toBe("cy");
});

test("a value that Staple never stored is left out of the Playground's form", async ({
  staple,
}) => {
  const token = "planted-token-of-the-agent";
  const { page, sent } = await openLogIn(staple, { user: "ann", note: token }, token);
  await page.getByRole("link", { name: "Open in the Playground" }).click();
  await expectShown(page.getByText("Staple did not keep the recorded call's note"));
  await execute(page, "Success");
  expect(sent()[1]).toEqual({ user: "ann" });
});

test("passwords are masked and last as long as the page, while other values are kept", async ({
  staple,
}) => {
  const bank = await startBank();
  const { page } = await openPlayground(staple, bank.url);
  const args = { ...LOG_IN, pin: "planted-pin" };
  const each = (read: (name: string) => Promise<string | null>) =>
    Promise.all(Object.keys(args).map(read));
  const types = () => each((name) => field(page, name).getAttribute("type"));
  await select(page, "log_in");
  for (const [name, value] of Object.entries(args)) await field(page, name).fill(value);
  expect(await types()).toEqual(["text", "password", "password"]);
  await button(page, "Show pin").click();
  expect(await types()).toEqual(["text", "password", "text"]);
  await expectAccessible(page);

  await select(page, "balance");
  await select(page, "log_in");
  await execute(page, "Success");
  expect(bank.received("tools/call")[0].arguments).toEqual(args);
  expect(await storageOf(page)).not.toContain("planted-");

  await button(page, "JSON").click();
  await jsonEditor(page).fill('{"user":"ann","pin":"planted-half');
  await expectShown(page.getByText("Invalid JSON"));
  expect(await storageOf(page)).not.toContain("planted-");
  await page.reload();
  await button(page, "Form").click();
  expect(await each((name) => field(page, name).inputValue())).toEqual(["ann", "", ""]);

  await tab(page, "Prompts").click();
  await select(page, "statement");
  await field(page, "month").fill("May");
  await field(page, "api_key").fill("planted-key");
  expect(await field(page, "api_key").getAttribute("type")).toBe("password");
  await execute(page, "Success", "Get the prompt");
  expect(bank.received("prompts/get")[0].arguments).toEqual({
    month: "May",
    api_key: "planted-key",
  });
  expect(await storageOf(page)).toContain("May");
  expect(await storageOf(page)).not.toContain("planted-");
});
