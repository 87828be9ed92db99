// The Clients and Tools tabs.

import type { Page } from "playwright-core";
import {
  expectAccessible,
  expectCount,
  expectShown,
  region,
  rows,
  visit,
} from "../../harness/browser.ts";
import { connect, expect, test } from "../../harness/index.ts";
import { hello, initialize, obliging, post, startUpstream, toolCall } from "../edge/rig/index.ts";
import { badCall, goodCall } from "./traffic.ts";

const goTo = (page: Page, name: string) =>
  page.getByRole("navigation", { name: "Session" }).getByRole("link", { name }).click();

function line(page: Page, table: string, heading: string | RegExp) {
  const has = page.getByRole("rowheader", { name: heading, exact: true });
  return page.getByRole("table", { name: table }).getByRole("row").filter({ has });
}

test("clients stand side by side, with where one fell behind", async ({ staple, shop }) => {
  const node = await staple.up((await shop.listen()).url);
  const page = await visit(node.inspector_url);
  await goTo(page, "Clients");
  await expectShown(page.getByRole("heading", { name: "No client has connected" }));
  await expectAccessible(page);

  const worker = await connect(node.mcp_url, { name: "worker", capabilities: { roots: {} } });
  await worker.listTools();
  await worker.callTool(goodCall);
  await connect(node.mcp_url, { name: "staller" });

  const cells = (heading: string) =>
    line(page, "Clients", heading).getByRole("cell").allInnerTexts();
  await expect.poll(() => cells("Connected")).toEqual(["Yes", "Yes"]);
  expect(await cells("Signed in")).toEqual(["Not needed", "Not needed"]);
  expect(await cells("Listed tools")).toEqual(["Yes", "Not reached"]);
  expect(await cells("Called a tool")).toEqual(["Yes", "Not reached"]);
  expect(await cells("Version")).toEqual(["1.0.0", "1.0.0"]);
  expect(await cells("Transport")).toEqual(["Streamable HTTP", "Streamable HTTP"]);
  expect(await cells("Protocol version")).toEqual(["2025-11-25", "2025-11-25"]);
  expect(await cells("Capabilities")).toEqual(["roots", "None declared"]);
  await expectAccessible(page);

  await page.reload();
  const stall = region(page, "Where staller stalls");
  await expectShown(stall.getByText("staller connected, but never asked for the tools."));
  await expectShown(stall.getByRole("row", { name: "Capabilities None roots" }));
  await stall.getByRole("link", { name: "See the row of staller" }).click();
  expect(await rows(page, /staller plugged in/).getAttribute("aria-expanded")).toBe("true");
});

test("clients that cannot be told apart are unknown, and not stalled", async ({ staple }) => {
  const stateless = await startUpstream((exchange) =>
    exchange.body.includes('"initialize"') ? exchange.answer(hello) : obliging(exchange),
  );
  const node = await staple.up(stateless.url);
  for (const body of [initialize("first"), initialize("second"), toolCall(1, "pay")]) {
    await post(node.mcp_url, body, { "user-agent": "node" });
  }
  await staple.row({ tool: "pay" });
  const page = await visit(node.inspector_url);
  await goTo(page, "Clients");

  await expectShown(page.getByRole("note").getByText("cannot be told apart").first());
  await expectShown(line(page, "Clients", "Called a tool").getByText("Unknown").first());
  await expectCount(page.getByText(/Not reached|part ways/), 0);
});

test("each tool has its figures, which lead to its rows", async ({ staple, shop }) => {
  const node = await staple.up((await shop.listen()).url);
  const page = await visit(node.inspector_url);
  await goTo(page, "Tools");
  await expectShown(page.getByRole("heading", { name: "No tool has been listed or called" }));

  const client = await connect(node.mcp_url);
  await client.listTools();
  await client.callTool({ name: "restock" });
  await client.callTool(goodCall);
  await client.callTool(badCall);
  await client.callTool({ name: "place_order", arguments: { item: "stapler", quantity: "two" } });

  const order = line(page, "Tools", "place_order");
  await expect
    .poll(() => order.getByRole("cell").allInnerTexts())
    .toEqual([
      "3",
      "2",
      expect.stringMatching(/^p50\s+[\d.]+m?s\s+p95\s+[\d.]+m?s$/),
      expect.stringContaining("$.quantity once"),
      expect.stringMatching(/^≈ \d+ tokens$/),
    ]);
  await expectShown(page.getByText("That is an estimate"));
  await expectAccessible(page);

  await order.getByRole("link", { name: "2 failures" }).click();
  await expectCount(rows(page), 2);
  await page.goBack();
  await order.getByRole("link", { name: "once" }).click();
  await expect.poll(() => region(page, "Sent").innerText()).toContain('"quantity": "two"');
});

test("a tab keeps what it had while Staple is down, and says so", async ({ staple }) => {
  const node = await staple.demo();
  const page = await visit(node.inspector_url);
  await goTo(page, "Tools");
  await expectShown(page.getByRole("link", { name: "place_order" }));

  await node.stop();

  await expectShown(page.getByRole("alert").getByText("Lost the connection to Staple"));
  await expectShown(page.getByRole("link", { name: "place_order" }));
  await goTo(page, "Clients");
  await expectShown(page.getByRole("heading", { name: "Could not load the clients" }));
  await expectAccessible(page);
});

test("markup in the names of clients, tools and sessions stays text", async ({ staple, shop }) => {
  const markup = (name: string) => `<img src=x onerror=alert(1)><b>${name}</b>`;
  const node = await staple.up((await shop.listen()).url);
  await node.api(`/api/v1/sessions/${node.session}`, {
    method: "PATCH",
    headers: { "content-type": "application/json" },
    body: JSON.stringify({ name: markup("s") }),
  });
  await (await connect(node.mcp_url)).listTools();
  const client = await connect(node.mcp_url, { name: markup("c") });
  await expect(client.callTool({ name: markup("t") })).rejects.toThrow();
  const page = await visit(node.inspector_url);
  const expectNoMarkup = async () => expect(await page.locator("img[src=x], b").count()).toBe(0);

  await expectShown(page.getByRole("heading", { name: markup("s") }));
  await expectShown(rows(page, `${markup("c")} tried ${markup("t")}`));
  await expectCount(page.getByRole("option", { name: markup("t") }), 1);
  await expectNoMarkup();
  await goTo(page, "Clients");
  await expectShown(page.getByRole("link", { name: markup("c"), exact: true }));
  await expectNoMarkup();
  await goTo(page, "Tools");
  await expectShown(page.getByRole("link", { name: markup("t") }));
  await expectNoMarkup();
  await page.getByRole("link", { name: "Sessions" }).click();
  await expectShown(page.getByRole("link", { name: markup("s") }));
  await expectNoMarkup();
});
