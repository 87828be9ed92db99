// The Playground's form: what is filled in is exactly what the server is sent.

import { rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expectAccessible, expectCount, expectShown } from "../../../harness/browser.ts";
import { expect, temporaryFolder, test } from "../../../harness/index.ts";
import {
  argumentsSent,
  button,
  choose,
  entry,
  expectText,
  field,
  jsonEditor,
  openKitchen,
  result,
  select,
} from "./playground.ts";

test("Form and JSON stay in step, with unset, empty and null apart", async ({ staple }) => {
  const page = await openKitchen(staple);
  await select(page, "book_table");
  const form = page.getByRole("form", { name: "Parameters" });
  expect(await form.innerText()).toMatch(/name\*.*Who the table is for.*guests\*.*deposit\n/s);

  await form.getByRole("textbox", { name: "name" }).fill("Ink");
  await form.getByRole("spinbutton", { name: "guests" }).fill("9007199254740992");
  await page.keyboard.press("ArrowUp");
  await form.getByRole("checkbox", { name: "outside" }).check();
  await field(page, "outside").uncheck();
  await field(page, "allergies").and(page.locator("textarea")).fill('[ "nuts" ]');
  await field(page, "deposit").pressSequentially("1.50");
  await field(page, "note").fill("one");
  await page.keyboard.press("Shift+Enter");
  await page.keyboard.type("two");
  expect(await field(page, "note").inputValue()).toBe("one\ntwo");
  await field(page, "note").clear();
  expect(await argumentsSent(page, staple)).toBe(
    '{"name":"Ink","guests":9007199254740993,"outside":false,"allergies":["nuts"],"deposit":1.50}',
  );
  for (const part of [form, result(page)]) {
    const { y = 0, height = 0 } = (await part.boundingBox()) ?? {};
    const inView = Math.min(y + height, 800) - Math.max(y, 0);
    expect(inView, "the form and the result share a laptop's screen").toBeGreaterThan(300);
  }

  await field(page, "deposit").clear();
  await choose(page, "name", "Send an empty string");
  await choose(page, "note", "Send null");
  await choose(page, "outside", "Leave out");
  await choose(page, "allergies", "Send an empty array");
  await button(page, "JSON").click();
  expect((await jsonEditor(page).inputValue()).replace(/\s/g, "")).toBe(
    '{"name":"","guests":9007199254740993,"allergies":[],"note":null}',
  );

  await jsonEditor(page).fill('{"name": "two\\nlines", "guests": "four", "nmae": 1.0}');
  await jsonEditor(page).pressSequentially(",");
  await expectShown(form.getByText(/^Invalid JSON/));
  await button(page, "Execute").click();
  await jsonEditor(page).press("Backspace");
  await button(page, "Form").click();
  expect(await field(page, "name").inputValue()).toBe("two\nlines");
  expect(await field(page, "guests").inputValue()).toBe('"four"');
  expect(await field(page, "nmae").inputValue()).toBe("1.0");

  await expectShown(form.getByText('"four" is not of type "integer"'));
  expect(await field(page, "guests").getAttribute("aria-invalid")).toBe("true");
  await expectAccessible(page);
  await field(page, "deposit").fill("1,5");
  await expectShown(form.getByText("A number cannot have a comma."));
  await button(page, "Execute").click();
  await field(page, "deposit").clear();
  expect(await argumentsSent(page, staple)).toBe(
    '{"name":"two\\nlines","guests":"four","nmae":1.0}',
  );
  const calls = (await staple.rows()).filter(({ tool }) => tool === "book_table");
  expect(calls, "nothing is sent while a box holds no JSON").toHaveLength(2);
});

test("references, unions, lists and defaults get fields of their own", async ({ staple }) => {
  const page = await openKitchen(staple);
  await select(page, "plan_menu");
  expect(await field(page, "covers").getAttribute("placeholder")).toBe("Default: 40");
  expect(await argumentsSent(page, staple)).toBe('{"currency":"EUR"}');

  await field(page, "season").selectOption("winter");
  await field(page, "season").selectOption("null");
  await field(page, "until").and(page.locator("input")).fill("2031-01-31");
  await field(page, "Gluten-free").check();
  await field(page, "Kind of budget").selectOption("string");
  await field(page, "budget").fill("12");
  const chef = page.getByRole("group", { name: "chef" });
  await field(chef, "stars").fill("0");
  await expectShown(chef.getByText("It is required, and missing"));
  for (const title of ["Soup", "Tart"]) {
    await button(page, "Add to courses").click();
    await field(page, "title").last().fill(title);
  }
  await choose(page, "courses[0]", "Remove");
  await button(page, "Fill in side").click();
  await field(page, "title").last().fill("Cream");
  await expectAccessible(page);
  expect(JSON.parse((await argumentsSent(page, staple)) ?? "")).toEqual({
    currency: "EUR",
    season: null,
    until: "2031-01-31",
    diets: ["gf"],
    budget: "12",
    chef: { stars: 0 },
    courses: [{ title: "Tart", side: { title: "Cream" } }],
  });

  await button(page, "Reset").click();
  await field(page, "season").selectOption("summer");
  await field(page, "season").selectOption("");
  await field(chef, "name").fill("typed, then cleared");
  await field(chef, "name").clear();
  expect(await argumentsSent(page, staple)).toBe('{"currency":"EUR"}');

  await select(page, "pay");
  await field(page, "tip").fill("2");
  await field(page, "number").fill("4111");
  expect(await argumentsSent(page, staple)).toBe('{"method":"card","tip":2,"number":"4111"}');
  await field(page, "Variant").selectOption("By voucher");
  await field(page, "code").fill("FREE");
  await page.reload();
  expect(await argumentsSent(page, staple)).toBe('{"method":"voucher","tip":2,"code":"FREE"}');
});

test("values outlast a reload and a tool that vanishes, and can be saved", async ({ staple }) => {
  const cwd = temporaryFolder();
  const page = await openKitchen(staple, [], { cwd });
  await select(page, "daily_special");
  await field(page, "guests").fill("9007199254740993");
  await button(page, "Save this call").click();
  await field(page.getByRole("dialog"), "Name").fill("A crowd");
  await page.keyboard.press("Enter");
  await expectShown(button(page, "A crowd"));
  await expectCount(result(page), 0);
  await field(page, "guests").fill("2");
  await select(page, "book_table");
  expect(await field(page, "guests").inputValue()).toBe("");
  await expectCount(button(page, "A crowd"), 0);
  await page.goBack();

  const updated = () => page.getByText(/^Updated/).getAttribute("datetime");
  const first = await updated();
  writeFileSync(join(cwd, "sold-out"), "");
  await button(page, "Refresh tools").click();
  await expectCount(entry(page, "daily_special"), 0);
  expect(await updated()).not.toBe(first);
  await page.reload();
  await expectText(page.getByRole("alert")).toContain("not in the list now");

  rmSync(join(cwd, "sold-out"));
  await button(page, "Refresh tools").click();
  const guests = page.getByRole("spinbutton", { name: "guests" });
  expect(await guests.inputValue()).toBe("2");

  await button(page, "A crowd").click();
  expect(await guests.inputValue()).toBe("9007199254740993");
  await button(page, "Delete A crowd").click();
  await button(page, "Delete").click();
  await expectCount(page.getByText("A crowd"), 0);
});
