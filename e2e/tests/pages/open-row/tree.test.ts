// The payload viewer's tree: what it shows, how it folds, and its filter.

import { expectCount, expectShown, region } from "../../../harness/browser.ts";
import { describe, expect, test } from "../../../harness/index.ts";
import { request } from "../../edge/rig/index.ts";
import {
  button,
  callWith,
  expectClipboard,
  expectLines,
  item,
  openCall,
  resulting,
  saying,
  tree,
} from "./stage.ts";

const order = callWith('{"item":"stapler","to":[{"zip code":9007199254740993}],"gift":true}');

describe("the tree", () => {
  test("keeps exact numbers, duplicate keys, key order and escapes", async ({ staple }) => {
    const values = '{"id":9007199254740993,"price":1.0,"price":1E+2,"2":"b","1":"\\u0061"}';
    const { page } = await openCall(staple, { body: callWith(values) });

    await button(region(page, "Sent"), "Envelope").click();
    await expectLines(tree(page, "Sent")).toEqual([
      "{4 keys}",
      '"jsonrpc": "2.0"',
      '"id": 1',
      '"method": "tools/call"',
      '"params": {2 keys}',
      '"name": "echo"',
      '"arguments": {5 keys}',
      '"id": 9007199254740993',
      '"price": 1.0',
      '"price": 1E+2',
      '"2": "b"',
      '"1": "\\u0061"',
    ]);
  });

  test("leads with arguments and result, and shows escaped letters as letters", async ({
    staple,
  }) => {
    const values = '{"q":"boom","other":"boom","name":"\\u041f\\u202e"}';
    const { page } = await openCall(staple, { body: callWith(values) });
    const sent = tree(page, "Sent");

    await expectLines(sent).toEqual([
      '"arguments": {3 keys}',
      '"q": "boom"',
      '"other": "boom"',
      '"name": "П\\u202e"',
    ]);
    await expectShown(item(tree(page, "Came back"), '"result"'));
    await expectCount(item(tree(page, "Came back"), '"jsonrpc"'), 0);
    await button(region(page, "Sent"), "Copy value").click();
    await expectClipboard(page).toBe(values);

    await page.getByLabel("Filter Sent").fill('"q": "boom"');
    await expectShown(region(page, "Sent").getByText("1 match"));
    expect(await sent.locator("mark").allTextContents()).toEqual(['"q"', '"boom"']);
  });

  test("tells keys, strings, numbers and keywords apart by colour", async ({ staple }) => {
    const { page } = await openCall(staple, { body: order });

    const colours = ['"item"', '"stapler"', "9007199254740993", "true"].map((text) =>
      tree(page, "Sent")
        .getByText(text, { exact: true })
        .evaluate((token) => getComputedStyle(token).color),
    );

    expect(new Set(await Promise.all(colours)).size).toBe(4);
  });

  test("folds by mouse, one value or all of them", async ({ staple }) => {
    const { page } = await openCall(staple, { body: order });
    const sent = tree(page, "Sent");

    await item(sent, '"to"').click();
    await expectShown(item(sent, '"to": [1 item] [{"zip code":9007199254740993}]'));
    await expectCount(item(sent, /^"zip code"/), 0);

    await button(region(page, "Sent"), "Collapse all").click();
    await expectCount(sent.getByRole("treeitem"), 4);
    await button(region(page, "Sent"), "Expand all").click();
    await expectCount(sent.getByRole("treeitem"), 6);
  });

  test("moves, folds and copies by keyboard", async ({ staple }) => {
    const { page } = await openCall(staple, { body: order });
    const sent = tree(page, "Sent");
    const selected = sent.getByRole("treeitem", { selected: true });
    const press = async (...keys: string[]) => {
      for (const key of keys) await sent.press(key);
    };

    await press("End", "ArrowUp", "p");
    await expectClipboard(page).toBe('$.params.arguments.to[0]["zip code"]');
    await press("c");
    await expectClipboard(page).toBe("9007199254740993");

    await press("ArrowLeft", "ArrowLeft", "ArrowLeft", "Enter");
    expect(await selected.textContent()).toMatch(/^"to"/);
    expect(await selected.getAttribute("aria-expanded")).toBe("false");
    expect(await sent.getAttribute("aria-activedescendant")).toBe(
      await selected.getAttribute("id"),
    );
    await press("ArrowRight", "ArrowRight", "*");
    await expectShown(item(sent, /^"zip code"/));

    await button(region(page, "Sent"), "Envelope").click();
    await press("Home");
    await button(region(page, "Sent"), "Copy value").click();
    await expectClipboard(page).toBe(order);
  });

  test("opens eighty tools shallow, and draws only the rows in view", async ({ staple }) => {
    const tools = Array.from({ length: 80 }, (_, index) => ({
      name: `tool_${index}`,
      inputSchema: { type: "object" },
    }));
    const script = { body: request(1, "tools/list"), server: resulting({ tools }) };
    const { page } = await openCall(staple, script);
    const cameBack = tree(page, "Came back");
    await expectCount(cameBack.getByRole("treeitem"), 5);

    await item(cameBack, '"tools": [80 items]').click();
    await expectShown(item(cameBack, '0: {2 keys} {"name":"tool_0"'));
    await expectCount(item(cameBack, "tool_79"), 0);

    await cameBack.press("End");
    const gap = async () => {
      const last = await item(cameBack, "tool_79").boundingBox();
      const box = await cameBack.boundingBox();
      return last && box && box.y + box.height - last.y - last.height;
    };
    await expect.poll(gap).toBeGreaterThanOrEqual(0);
  });

  test("reaches any of half a million values, by range or by filter", async ({ staple }) => {
    const values = Array.from({ length: 500_000 }, (_, index) => `value-${index}`);
    const { page } = await openCall(staple, { body: callWith(JSON.stringify({ values })) });
    const sent = tree(page, "Sent");

    await item(sent, '"values": [500,000 items]').click();
    for (const key of ["End", "Enter", "End", "Enter", "End"]) await sent.press(key);
    await expectShown(item(sent, '499999: "value-499999"'));
    expect((await region(page, "Sent").boundingBox())?.height).toBeLessThan(500);

    await page.getByLabel("Filter Sent").fill("value-314159");
    await expectShown(item(sent, '314159: "value-314159"'));
    await expectShown(page.getByText("1 match · 500,003 rows hidden"));
  });
});

describe("the filter", () => {
  test("keeps the trail, says what it hid, and leaves the other half alone", async ({ staple }) => {
    const { page } = await openCall(staple, { body: order });

    await page.getByLabel("Filter Sent").fill("STAPL");

    await expectLines(tree(page, "Sent")).toEqual([
      "{4 keys}",
      '"params": {2 keys}',
      '"arguments": {3 keys}',
      '"item": "stapler"',
    ]);
    expect(await tree(page, "Sent").locator("mark").allTextContents()).toEqual(["stapl"]);
    await expectShown(region(page, "Sent").getByText("1 match · 8 rows hidden"));
    await expectShown(item(tree(page, "Came back"), '"text": "Done"'));

    await page.getByLabel("Filter Came back").fill("stapl");
    await expectShown(region(page, "Came back").getByText("No matches · 9 rows hidden"));
  });

  test("keeps all that is under a matched key, until Escape clears it", async ({ staple }) => {
    const { page } = await openCall(staple, { body: order });

    await page.getByLabel("Filter Sent").fill("arguments");
    await expectShown(region(page, "Sent").getByText("1 match · 4 rows hidden"));
    await expectShown(item(tree(page, "Sent"), '"zip code": 9007199254740993'));

    await page.keyboard.press("Escape");
    await expectCount(tree(page, "Sent").getByRole("treeitem"), 6);
  });

  test("shows a match that lies deep in a long string", async ({ staple }) => {
    const hay = "hay ".repeat(100_000);
    const { page } = await openCall(staple, { server: saying(`${hay}needle ${hay}`) });

    await page.getByLabel("Filter Came back").fill("needle");

    await expectShown(item(tree(page, "Came back"), /^"text": ….*hay needle hay.*… 800,007 char/));
  });
});
