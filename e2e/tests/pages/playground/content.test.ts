// What the Playground makes of results, resources and prompts, in both eras.

import { readFileSync } from "node:fs";
import { expectAccessible, expectCount, expectShown } from "../../../harness/browser.ts";
import { expect, startEverything, test } from "../../../harness/index.ts";
import {
  button,
  execute,
  expectText,
  field,
  openKitchen,
  openPlayground,
  select,
  tab,
} from "./playground.ts";

test("a legacy server's images, resources and prompts are shown", async ({ staple }) => {
  const { page } = await openPlayground(staple, (await startEverything()).url);
  await select(page, "get-tiny-image");
  const image = (await execute(page, "Success")).getByRole("img");
  await expect.poll(() => image.evaluate((img: HTMLImageElement) => img.naturalWidth)).toBe(20);

  await select(page, "get-structured-content");
  await field(page, "location").selectOption("Chicago");
  await expectText((await execute(page, "Success")).getByRole("figure")).toMatch(/humidity\s+\d+/);

  await tab(page, "Resources").click();
  await select(page, "demo://resource/static/document/features.md");
  await expectText(await execute(page, "Success", "Read")).toContain("# Everything Server");
  await select(page, "demo://resource/dynamic/blob/{resourceId}");
  await field(page, "resourceId").fill("7");
  await page.keyboard.press("Escape");
  await expectText(await execute(page, "Success", "Read")).toContain("Resource 7");

  await tab(page, "Prompts").click();
  await select(page, "completable-prompt");
  await field(page, "department").fill("S");
  const offers = page.getByRole("listbox", { name: /^Completions/ }).getByRole("option");
  await expect.poll(() => offers.allInnerTexts()).toEqual(["Sales", "Support"]);
  await page.keyboard.press("ArrowDown");
  await expectAccessible(page);
  await page.keyboard.press("Enter");
  await field(page, "name").focus();
  await offers.getByText("Eve").click();
  await page.reload();
  await expectText(await execute(page, "Success", "Get the prompt")).toMatch(
    /^user\s+Please promote Eve to the head of the Sales team/,
  );
});

test("a 2026-07-28 server's content is rendered, and stays inert", async ({ staple }) => {
  const page = await openKitchen(staple);
  await select(page, "plate_up");
  const content = await execute(page, "Success");
  const audio = content.locator("audio");
  await expect.poll(() => audio.evaluate((each: HTMLAudioElement) => each.duration)).toBe(1);
  await expectShown(content.getByText("The browser cannot read this data as image/png."));
  await expectShown(content.getByText('<img src="x" onerror="alert(1)">'));
  await expectShown(content.getByText("<script>alert(1)</script>"));
  await expectCount(content.locator("img, script"), 0);
  await expectText(content.getByRole("figure", { name: "kitchen://bill" })).toContain("Two soups");
  await expectText(content.getByRole("row").nth(2)).toMatch(/soup\s+true/);
  await expectAccessible(page);

  const download = page.waitForEvent("download");
  await button(content, "Download").nth(1).click();
  expect(readFileSync(await (await download).path(), "utf8")).toBe("not a picture");

  await content.getByRole("link", { name: "Read kitchen://recipes/soup" }).click();
  await expectText(await execute(page, "Success", "Read")).toContain("How to make soup");
  await select(page, "kitchen://recipes/{dish}");
  await field(page, "dish").fill("t");
  await page.getByRole("option", { name: "tart" }).click();
  await expectText(await execute(page, "Success", "Read")).toContain("How to make tart");

  await tab(page, "Prompts").click();
  await select(page, "review");
  await field(page, "dish").fill("bread");
  await expectText(await execute(page, "Success", "Get the prompt")).toContain("Rate bread");
  await tab(page, "Raw JSON").click();
  await expectText(page.getByRole("tree")).toContain("2026-07-28");
});
