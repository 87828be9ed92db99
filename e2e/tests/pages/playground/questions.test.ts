// What a server asks in the middle of a call is answered on the page, in both eras.

import { expectAccessible, expectCount, expectShown, region } from "../../../harness/browser.ts";
import { everythingCommand, expect, test } from "../../../harness/index.ts";
import { startUpstream } from "../../edge/rig/index.ts";
import {
  button,
  entry,
  execute,
  expectText,
  field,
  openKitchen,
  openPlayground,
  outcome,
  select,
  tab,
} from "./playground.ts";

test("a legacy server's form, sampling and task are answered", async ({ staple }) => {
  const { page } = await openPlayground(staple, everythingCommand);
  const find = async (name: string) => {
    await page.getByLabel("Search tools").fill(name);
    await select(page, name);
  };
  const question = region(page, "Running call").getByRole("form");

  // It takes seconds to get to its question, and goes on while other tools are used.
  await find("simulate-research-query");
  await field(page, "topic").fill("python");
  await field(page, "ambiguous").check();
  await button(page, "Execute").click();
  await expectText(region(page, "Running call")).toContain("Task: working");

  await find("trigger-elicitation-request");
  await button(page, "Execute").click();
  await expectText(question).toContain("Required, and not filled in: name");
  expect(await field(question, "integer").inputValue()).toBe("42");
  await field(question, "String (name)").fill("Ink");
  await question.getByLabel("(legacyTitledEnum)").first().selectOption("Birds");
  await field(question, "Trout").check();
  await expectAccessible(page);
  await page.keyboard.press("Control+Enter");
  const answered = (await (await outcome(page, "Success")).innerText()).split("Raw result:")[1];
  expect(JSON.parse(answered).content).toMatchObject({
    name: "Ink",
    integer: 42,
    legacyTitledEnum: "pet-3",
    titledMultipleSelectEnum: ["fish-1", "fish-3"],
  });
  await button(page, "Execute").click();
  await button(question, "Decline").click();
  await expectText(await outcome(page, "Success")).toContain("User declined");

  await find("trigger-sampling-request");
  await field(page, "prompt").fill("Name a colour");
  await button(page, "Execute").click();
  await expectText(question).toMatch(/You are a helpful test server.*Name a colour/s);
  await field(question, "Answer in the model's place").fill("Ochre");
  await button(question, "Send the answer").click();
  await expectText(await outcome(page, "Success")).toContain('"text": "Ochre"');

  await find("trigger-url-elicitation");
  await field(page, "url").fill("https://example.com/");
  await field(page, "errorPath").check();
  await expectShown((await execute(page, "Error")).getByRole("link", { name: /^Open / }));

  await page.getByLabel("Search tools").fill("research");
  await expectText(entry(page, "simulate-research-query")).toContain("Asks you");
  await select(page, "simulate-research-query");
  await question.getByRole("combobox").selectOption({ index: 1 });
  await button(question, "Accept").click();
  await expectText(await outcome(page, "Success")).toContain("Research Report: python (");
});

test("a 2026-07-28 server's rounds of input and its task are followed", async ({
  staple,
  shop,
}) => {
  const { page } = await openPlayground(staple, (await shop.listen()).url);
  await select(page, "refund");
  await button(page, "Execute").click();
  for (const [asked, answer] of Object.entries({ "Which item?": "stapler", "Why?": "it jams" })) {
    const question = page.getByRole("form", { name: /asks you/ }).filter({ hasText: asked });
    await field(question, "answer").fill(answer);
    await page.keyboard.press("Enter");
  }
  await expectText(await outcome(page, "Success")).toBe("Refunded stapler because it jams");

  await select(page, "count_stock");
  await expectText(await execute(page, "Success")).toBe("Counted 3 products");

  await tab(page, "Prompts").click();
  await expectShown(page.getByText("This server lists no prompts."));
});

test("an address is shown whole, and opened only by a click", async ({ staple }) => {
  const visited: string[] = [];
  const till = await startUpstream((exchange) => {
    visited.push(`referred by ${exchange.request.headers.referer}`);
    exchange.answer("{}");
  });
  const url = `${till.url}?order=4`;
  const page = await openKitchen(staple, [], { env: { KITCHEN_URL: url } });
  await select(page, "take_order");
  await button(page, "Execute").click();
  const asking = (text: string) => page.getByRole("form").filter({ hasText: text });

  await expectText(asking("Run this")).toMatch(/javascript:alert\(1\).*only http and https/s);
  await expectCount(asking("Run this").getByRole("link"), 0);
  await expectText(asking("Pay in advance")).toContain(url);
  await expectAccessible(page);
  expect(visited).toEqual([]);

  await page.getByRole("link", { name: `Open ${new URL(url).host} in a new tab` }).click();
  await expect.poll(() => visited[0]).toBe("referred by undefined");
  await button(asking("Pay in advance"), "Accept").click();
  await button(asking("Run this"), "Dismiss").click();
  await asking("Which wine").getByRole("textbox").fill("Sherry");
  await button(page, "Send the answer").click();
  expect(JSON.parse(await (await outcome(page, "Success")).innerText())).toMatchObject({
    pay: { action: "accept" },
    script: { action: "cancel" },
    wine: { content: { text: "Sherry" } },
  });
});
