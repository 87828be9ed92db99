// All that an open row says around its payloads: headers, details, notes, events and curl.

import { expectAccessible, expectCount, expectShown, region } from "../../../harness/browser.ts";
import { connect, expect, run, smallOrder, test } from "../../../harness/index.ts";
import { toolResult } from "../../edge/rig/index.ts";
import { button, callWith, expectClipboard, item, openCall, openRow, tree } from "./stage.ts";

test("each half has its own headers, at the top of its panel and redacted", async ({ staple }) => {
  const { page } = await openCall(staple, {
    headers: { authorization: "Bearer planted-secret", "mcp-session-id": "kept-1" },
    server: (exchange) => exchange.answer(toolResult(1), 200, { "x-served-by": "blue" }),
  });

  await region(page, "Sent").getByText("headers").click();
  await region(page, "Came back").getByText("headers").click();

  const sent = region(page, "Sent").getByRole("region", { name: "Sent: headers" });
  expect(await sent.innerText()).toMatch(/authorization\s+Bearer \[redacted\]/);
  expect(await sent.innerText()).toMatch(/mcp-session-id\s+kept-1/);
  expect(await region(page, "Came back: headers").innerText()).toMatch(/x-served-by\s+blue/);
  expect(await page.content()).not.toContain("planted-secret");
  const payload = await tree(page, "Sent").boundingBox();
  expect((await sent.boundingBox())?.y).toBeLessThan(payload?.y ?? 0);
});

test("a call over stdio offers neither headers nor curl", async ({ staple, shop }) => {
  const client = await connect({ command: staple.standIn(shop.command), env: staple.env });
  await client.callTool({ name: "place_order", arguments: smallOrder });
  const row = await staple.row({ tool: "place_order" });
  const node = await staple.up((await shop.listen()).url);
  const inspector_url = node.inspector_url.replace(node.session, row.id.split("-")[0]);

  const page = await openRow({ ...node, inspector_url }, /place_order/);

  await expectShown(tree(page, "Came back"));
  await expectCount(page.getByText("headers"), 0);
  await expectCount(button(page, "Copy as curl"), 0);
});

test("Exchange details covers both halves in protocol terms", async ({ staple }) => {
  const { page } = await openCall(staple, { headers: { "user-agent": "curl/8.5.0" } });

  await page.getByText("Exchange details").click();

  const fact = (name: string) =>
    expect.poll(() =>
      page
        .getByRole("row")
        .filter({ has: page.getByRole("rowheader", { name }) })
        .getByRole("cell")
        .allTextContents(),
    );
  const both = (pattern: RegExp) => Array(2).fill(expect.stringMatching(pattern));
  await fact("Direction").toEqual(["client → server", "server → client"]);
  await fact("Kind").toEqual(both(/^message/));
  await fact("RPC id").toEqual(["1", "1"]);
  await fact("Stream").toEqual(both(/HTTP/));
  await fact("Latency").toEqual([expect.stringMatching(/^[\d.]+m?s$/)]);
  await fact("Client").toEqual(["curl"]);
});

test("a note says whose fault it was, where, and how to fix it", async ({ staple, shop }) => {
  const node = await staple.up((await shop.listen()).url);
  const client = await connect(node.mcp_url);
  await client.listTools();
  await client.callTool({ name: "place_order", arguments: { item: "stapler", quantity: "two" } });

  const page = await openRow(node, /^failed .* place_order/);

  const note = page.getByRole("list", { name: "Notes" });
  await expect.poll(() => note.innerText()).toMatch(/Blame: agent.*Where: \$\.quantity.*Fix: \w/s);
});

test("an open row fills in when its call ends", async ({ staple, shop }) => {
  const node = await staple.up(shop.command);
  const call = (await connect(node.mcp_url)).callTool({ name: "await_delivery" });
  const page = await openRow(node, /^pending .* await_delivery/);
  await expectShown(region(page, "Came back").getByText("Nothing yet."));
  await page.getByLabel("Filter Sent").fill("await");

  shop.deliver();
  await call;

  await expectShown(item(tree(page, "Came back"), '"Delivered"'));
  expect(await page.getByLabel("Filter Sent").inputValue()).toBe("await");
});

test("progress and logs are inside their call's row", async ({ staple, shop }) => {
  const node = await staple.up((await shop.listen()).url);
  await (await connect(node.mcp_url)).callTool({ name: "restock" }, { onprogress: () => {} });

  const page = await openRow(node, /^ok .* restock/);

  const events = region(page, "Along the way").getByRole("listitem");
  await expectCount(events, 6);
  await events.filter({ hasText: "Restocking" }).first().click();
  await expectShown(item(events, '"level": "info"'));
});

test("Copy as curl gives a command that sends the same bytes, less the secret", async ({
  staple,
}) => {
  const body = callWith(`{"note":"it's $(echo no) \`echo no\`","id":9007199254740993}`);
  const headers = { authorization: "Bearer planted-secret" };
  const { page, upstream } = await openCall(staple, { body, headers });

  await button(page, "Copy as curl").click();
  await expectClipboard(page).toMatch(/^curl .*Bearer <AUTHORIZATION>/s);
  const command = await page.evaluate(() => navigator.clipboard.readText());
  await run(["bash", "-c", command], { env: { no_proxy: "*" } });

  const calls = upstream.received.map((exchange) => exchange.body.toString());
  expect(calls.filter((call) => call === body)).toHaveLength(2);
});

test("markup and script in names, payloads and headers stay text", async ({ staple }) => {
  const markup = "<img src=x onerror=alert(1)><script>alert(2)</script><b>bold</b>";
  let answers = 0;
  const { page } = await openCall(staple, {
    body: callWith(JSON.stringify({ [markup]: JSON.stringify([markup]) }), markup),
    headers: { "x-note": markup },
    server: ({ body, response }) => {
      const answer = toolResult(JSON.parse(body.toString()).id, markup + answers++, true);
      response.writeHead(200, { "content-type": "application/json", "x-note": markup }).end(answer);
    },
  });

  await region(page, "Sent").getByText("headers").click();
  await region(page, "Came back").getByText("headers").click();
  await page.getByLabel("Filter Sent").fill("<b>");
  await page.getByText("Exchange details").click();
  await button(page, "Try it again").click();

  for (const place of ["Sent: headers", "Came back: headers", "Error"]) {
    expect(await region(page, place).innerText()).toContain(markup);
  }
  await expectCount(item(tree(page, "Sent"), markup), 3);
  await expectCount(item(tree(page, "Came back"), markup), 1);
  await expectCount(page.getByRole("insertion").filter({ hasText: markup }), 1);
  await expectCount(page.locator("main :is(img, script, b)"), 0);
});

test("axe finds nothing serious in an open row, in either theme", async ({ staple, shop }) => {
  const node = await staple.up((await shop.listen()).url);
  const client = await connect(node.mcp_url);
  await client.listTools();
  await client.callTool({ name: "place_order", arguments: { item: "stapler", quantity: "two" } });
  const page = await openRow(node, /^failed .* place_order/);
  await page.getByLabel("Filter Sent").fill("arguments");
  await item(tree(page, "Sent"), '"quantity"').click();
  await region(page, "Sent").getByText("headers").click();
  await button(region(page, "Came back"), "Hex").click();
  await page.getByText("Exchange details").click();
  await expectAccessible(page);

  await button(page, "Edit and try again").click();
  await page.getByLabel("Arguments", { exact: true }).fill(JSON.stringify(smallOrder));
  await button(page, "Send edited call").click();
  await expectShown(page.getByRole("heading", { name: "Answer" }));
  await expectAccessible(page);
});
