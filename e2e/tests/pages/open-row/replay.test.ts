// Trying a call again from its row, as it was or edited, and reading the difference.

import type { Locator, Page } from "playwright-core";
import { expectAccessible, expectCount, expectShown, region } from "../../../harness/browser.ts";
import { bulkOrder, connect, describe, expect, test } from "../../../harness/index.ts";
import { obliging, post, request, startUpstream } from "../../edge/rig/index.ts";
import { button, callWith, openCall, openRow, resulting } from "./stage.ts";

const editor = (page: Page) => page.getByRole("textbox", { name: "Arguments" });
const newest = (page: Page) =>
  page.getByRole("list", { name: "Replays" }).getByRole("listitem").first();
const expectTexts = (within: Locator, role: "deletion" | "insertion") =>
  expect.poll(() => within.getByRole(role).allTextContents());

describe("Edit and try again", () => {
  test("shows the result beside the form, as a difference", async ({ staple, shop }) => {
    const node = await staple.up((await shop.listen()).url);
    await (await connect(node.mcp_url)).callTool({ name: "place_order", arguments: bulkOrder });
    const page = await openRow(node, /^failed .* place_order/);

    await button(page, "Edit and try again").click();
    await editor(page).fill((await editor(page).inputValue()).replace("12", "2"));
    await editor(page).press("Control+Enter");

    await expectShown(newest(page).getByText("It worked"));
    await expectTexts(newest(page), "deletion").toEqual([
      "12",
      expect.stringContaining("Cannot read properties"),
      "true",
    ]);
    await expectTexts(newest(page), "insertion").toEqual([
      "2",
      expect.stringContaining("Ordered 2 × stapler"),
    ]);
    const isInView = async (part: Locator) => {
      const box = await part.boundingBox();
      return box !== null && box.y >= 0 && box.y + box.height <= 800;
    };
    await expect.poll(() => isInView(newest(page))).toBe(true);
    expect(await isInView(editor(page))).toBe(true);

    await newest(page).getByRole("link", { name: "See the replay" }).click();
    await expectShown(page.getByRole("link", { name: /^Edited replay of/ }));
    await expectShown(page.getByRole("heading", { name: "Difference from the original" }));
    await expectShown(page.getByRole("term").getByText("$.quantity"));

    await page.goBack();
    expect(await editor(page).inputValue()).toContain('"quantity": 2');
  });

  test("changes only what the user changed", async ({ staple }) => {
    const values = '{"id":9007199254740993,"price":1.0,"2":"\\u0061","1":"old"}';
    const { page, upstream } = await openCall(staple, { body: callWith(values) });

    await button(page, "Edit and try again").click();
    const laidOut = await editor(page).inputValue();
    expect(laidOut).toContain('{\n  "id": 9007199254740993,\n  "price": 1.0,\n');
    await editor(page).fill(laidOut.replace("old", "new"));
    await button(page, "Send edited call").click();

    await expectShown(newest(page).getByText("The answer is the same as the original's."));
    expect(upstream.received.map(({ body }) => body.toString())).toContain(
      callWith(values.replace("old", "new")),
    );
  });

  test("says where the JSON is invalid, and keeps the draft until Reset", async ({ staple }) => {
    const { page, upstream } = await openCall(staple, { body: callWith('{"a":1}') });

    await button(page, "Edit and try again").click();
    await editor(page).fill('{\n  "a": 1,\n}');
    await editor(page).press("Control+Enter");
    await expectShown(page.getByText("Invalid JSON at line 3, column 1"));
    expect(await button(page, "Send edited call").isDisabled()).toBe(true);

    await editor(page).press("Escape");
    await expectCount(editor(page), 0);
    await page.keyboard.press("Enter");
    expect(await editor(page).inputValue()).toBe('{\n  "a": 1,\n}');
    await button(page, "Reset").click();
    expect(await editor(page).inputValue()).toBe('{\n  "a": 1\n}');
    expect(upstream.received.filter(({ body }) => body.includes("tools/call"))).toHaveLength(1);
  });

  test("names its limit for arguments that are too long", async ({ staple }) => {
    const body = callWith(JSON.stringify({ text: "x".repeat(300_000) }));
    const { page } = await openCall(staple, { body });

    await button(page, "Edit and try again").click();

    await expectShown(page.getByText("longer than the 200,000 characters"));
  });
});

test("an unedited replay shows what the fix changed", async ({ staple, shop }) => {
  const node = await staple.up(shop.command);
  await (await connect(node.mcp_url)).callTool({ name: "place_order", arguments: bulkOrder });
  const page = await openRow(node, /^failed .* place_order/);
  await button(page, "Try it again").click();
  await expectShown(newest(page).getByText("The answer is the same as the original's."));

  shop.fix();
  await button(page, "Try it again").click();

  await expectTexts(newest(page), "insertion").toEqual([expect.stringContaining("Ordered 12")]);
  await expectCount(newest(page).getByRole("heading", { name: "Arguments" }), 0);
});

test("a replay that dies in its handshake says why", async ({ staple, shop }) => {
  const node = await staple.up(shop.command);
  await (await connect(node.mcp_url)).callTool({ name: "place_order", arguments: bulkOrder });
  const page = await openRow(node, /^failed .* place_order/);

  shop.sabotage("Half-finished edit");
  await button(page, "Try it again").click();

  await expectShown(newest(page).getByText("Half-finished edit").first());
  await expectShown(newest(page).getByText("The replay stopped before the call was sent."));
});

test("a destructive tool asks before either kind of replay", async ({ staple }) => {
  const annotations = { destructiveHint: true };
  const tools = [{ name: "wipe", inputSchema: { type: "object" }, annotations }];
  const upstream = await startUpstream((exchange) =>
    (exchange.body.includes("tools/list") ? resulting({ tools }) : obliging)(exchange),
  );
  const calls = () => upstream.received.filter(({ body }) => body.includes("tools/call"));
  const node = await staple.up(upstream.url);
  await post(node.mcp_url, request(0, "tools/list"));
  await post(node.mcp_url, callWith('{"table":"a"}', "wipe"));
  const page = await openRow(node, /^ok .* wipe/);
  const question = page.getByRole("alertdialog", { name: "Run a destructive tool again?" });

  await page.keyboard.press("r");
  await expectShown(question.getByText("wipe"));
  await expectAccessible(page);
  await page.keyboard.press("Escape");
  await expectCount(question, 0);
  await expectShown(region(page, "Sent"));

  await button(page, "Edit and try again").click();
  await editor(page).fill('{"table":"b"}');
  await button(page, "Send edited call").click();
  await expectShown(question);
  expect(calls()).toHaveLength(1);
  await button(question, "Run it again").click();

  await expectShown(newest(page).getByText("It worked"));
  expect(calls().map(({ body }) => body.includes('"table":"b"'))).toEqual([false, true]);
});
