// The pages, in Chromium, on real traffic.

import type { BrowserContextOptions, Locator, Page } from "playwright-core";
import { onTestFinished } from "vitest";
import { newPage } from "../harness/browser.ts";
import { bulkOrder, connect, describe, expect, smallOrder, test } from "../harness/index.ts";

const goodCall = { name: "place_order", arguments: smallOrder };
const badCall = { name: "place_order", arguments: bulkOrder };

/** Opens a page, and fails the test if it throws, breaks its CSP or turns to another origin. */
async function visit(url: string, options?: BrowserContextOptions): Promise<Page> {
  const page = await newPage({ viewport: { width: 1440, height: 800 }, ...options });
  const faults: string[] = [];
  page.on("pageerror", (error) => faults.push(error.message));
  page.on("request", (request) => {
    if (new URL(request.url()).origin !== new URL(url).origin) faults.push(request.url());
  });
  await page.exposeFunction("reportFault", (fault: string) => faults.push(fault));
  await page.addInitScript(`addEventListener("securitypolicyviolation", (event) =>
    reportFault(event.violatedDirective + " blocked " + event.blockedURI))`);
  onTestFinished(() => expect(faults).toEqual([]));
  await page.goto(url);
  return page;
}

function rows(page: Page, name?: string | RegExp): Locator {
  return page
    .getByRole("list", { name: "Attempts" })
    .getByRole("button", { name })
    .and(page.locator("[aria-expanded]"));
}

const region = (page: Page, name: string) => page.getByRole("region", { name, exact: true });
const replays = (page: Page) => page.getByRole("list", { name: "Replays" }).getByRole("listitem");
const expectCount = (locator: Locator, count: number) =>
  expect.poll(() => locator.count()).toBe(count);
const expectShown = (locator: Locator) => expect.poll(() => locator.isVisible()).toBe(true);

/** Which of red, green and blue is strongest in an element's text. */
function hueOf(locator: Locator): Promise<string> {
  return locator.evaluate((element) => {
    const channels = getComputedStyle(element).color.match(/\d+/g)?.slice(0, 3).map(Number) ?? [];
    return ["red", "green", "blue"][channels.indexOf(Math.max(...channels))];
  });
}

/** Sends exactly these bytes, which no SDK would. */
async function post(url: string, body: string) {
  const response = await fetch(url, {
    method: "POST",
    headers: {
      "content-type": "application/json",
      accept: "application/json, text/event-stream",
    },
    body,
  });
  await response.arrayBuffer();
}

describe("the loop", () => {
  test("a red row turns green once the server is fixed and restarted", async ({ staple, shop }) => {
    const server = await shop.listen();
    const node = await staple.up(server.url);
    const page = await visit(node.inspector_url);
    await expectShown(page.getByRole("heading", { name: "Waiting for an agent" }));
    await expectShown(page.getByRole("main").getByText(node.mcp_url));

    const client = await connect(node.mcp_url);
    await expectShown(rows(page, /my-client plugged in Your server said hello back/));
    await client.callTool(goodCall);
    await client.callTool(badCall);
    const worked = rows(page, /my-client tried place_order It worked worked \d/);
    const broke = rows(page, /my-client tried place_order .* hmm, that broke \d/);
    expect(await hueOf(worked.getByRole("img", { name: "ok" }))).toBe("green");
    expect(await hueOf(broke)).toBe("red");

    await broke.click();
    expect(await region(page, "Sent").innerText()).toContain('"quantity": 12');
    expect(await region(page, "Came back").innerText()).toContain("Cannot read properties");

    await page.getByRole("button", { name: "Try it again" }).click();
    await expectShown(replays(page).getByRole("img", { name: "failed" }));

    shop.fix();
    await server.restart();
    await page.getByRole("button", { name: "Try it again", disabled: false }).click();
    const green = replays(page).filter({ hasText: "It worked" });
    expect(await hueOf(green)).toBe("green");
    await expectCount(replays(page), 2);

    await green.getByRole("link", { name: "See the replay" }).click();
    const replayRow = rows(page, /Replaying place_order Replay It worked/);
    await expect.poll(() => replayRow.getAttribute("aria-expanded")).toBe("true");
    expect(await region(page, "Came back").innerText()).toContain("Ordered 12 × stapler");
    await expectCount(rows(page, /plugged in/), 1);

    await page.getByRole("link", { name: /^Replay of/ }).click();
    await expect.poll(() => broke.getAttribute("aria-expanded")).toBe("true");
    await expectCount(replays(page), 2);
  });

  test("a replay says so when the edited server no longer starts", async ({ staple, shop }) => {
    const node = await staple.up(shop.command);
    const page = await visit(node.inspector_url);
    await (await connect(node.mcp_url)).callTool(badCall);
    await rows(page, /hmm, that broke/).click();

    shop.sabotage("Half-finished edit");
    await page.getByRole("button", { name: "Try it again" }).click();

    const outcome = replays(page).filter({ hasText: "Half-finished edit" });
    expect(await hueOf(outcome)).toBe("red");
    await expectCount(replays(page), 1);
  });

  test("an open row fills in when its call ends", async ({ staple, shop }) => {
    const node = await staple.up(shop.command);
    const page = await visit(node.inspector_url);
    const client = await connect(node.mcp_url);
    const call = client.callTool({ name: "await_delivery" });
    await rows(page, /^pending .* await_delivery/).click();
    await expectShown(region(page, "Came back").getByText("Nothing yet."));

    shop.deliver();
    await call;

    await expectShown(region(page, "Came back").getByText('"Delivered"'));
    await expectCount(rows(page, /await_delivery/), 1);
  });

  test("progress and logs are inside their call's row", async ({ staple, shop }) => {
    const node = await staple.up((await shop.listen()).url);
    const page = await visit(node.inspector_url);
    const client = await connect(node.mcp_url);
    await client.callTool({ name: "restock" }, { onprogress: () => {} });

    await rows(page, /^ok .* restock/).click();

    const events = region(page, "Along the way").getByRole("listitem");
    await expectCount(events, 6);
    await expectCount(events.filter({ hasText: "Restocking" }), 3);
  });
});

describe("the list", () => {
  test("Problems has only what failed, and survives a reload", async ({ staple, shop }) => {
    const node = await staple.up((await shop.listen()).url);
    const client = await connect(node.mcp_url);
    await client.callTool(goodCall);
    const page = await visit(node.inspector_url);

    await page.getByRole("link", { name: "Problems 0" }).click();
    await expectShown(page.getByText("Nothing has gone wrong. That's the good outcome."));

    await client.callTool(badCall);
    await client.callTool(goodCall);
    await expectShown(page.getByRole("link", { name: "Problems 1" }));
    await rows(page, /hmm, that broke/).click();
    await page.reload();

    await expectShown(region(page, "Sent"));
    await expectCount(rows(page), 1);
    await page.getByRole("link", { name: "All" }).click();
    await expectCount(rows(page, /place_order/), 3);
  });

  test("follows the tail, holds still for a reader, and pages back", async ({ staple, shop }) => {
    const node = await staple.up((await shop.listen()).url);
    const client = await connect(node.mcp_url);
    for (let count = 0; count < 700; count++) await client.ping();
    await staple.rowsWhen((stored) => stored.length > 700);
    const page = await visit(node.inspector_url);
    const scroller = page.getByRole("list", { name: "Attempts" }).locator("..");

    await client.callTool(goodCall);
    await expectShown(rows(page, /place_order It worked/));
    expect(await rows(page).count()).toBeLessThan(60);

    const first = rows(page, /plugged in/);
    await expect
      .poll(async () => {
        await scroller.evaluate((list) => list.scrollTo({ top: 0 }));
        return first.isVisible();
      })
      .toBe(true);
    const place = await first.boundingBox();
    await client.callTool(badCall);
    await expectShown(page.getByRole("link", { name: "Problems 1" }));
    expect(await first.boundingBox()).toEqual(place);

    await page.getByRole("button", { name: "Jump to latest" }).click();
    await expectShown(rows(page, /hmm, that broke/));

    const [oldest] = await staple.rows();
    await page.goto(`${node.api_url}/s/${node.session}?open=${oldest.id}`);
    expect(await region(page, "Sent").innerText()).toContain('"method": "initialize"');
  });

  test("each member of a batch has a row of its own", async ({ staple, shop }) => {
    const node = await staple.up((await shop.listen()).url);
    const page = await visit(node.inspector_url);
    const call = (name: string) => ({
      jsonrpc: "2.0",
      id: name,
      method: "tools/call",
      params: { name },
    });
    await post(node.mcp_url, JSON.stringify([call("first"), call("second")]));

    await rows(page, /tried second/).click();
    await page.reload();

    await expectCount(region(page, "Sent"), 1);
    expect(await rows(page, /tried first/).getAttribute("aria-expanded")).toBe("false");
    expect(await rows(page, /tried second/).getAttribute("aria-expanded")).toBe("true");
  });

  test("works by keyboard on a phone's width", async ({ staple, shop }) => {
    const node = await staple.up((await shop.listen()).url);
    const client = await connect(node.mcp_url);
    await client.callTool(badCall);
    await client.callTool(goodCall);
    const page = await visit(node.inspector_url, { viewport: { width: 390, height: 800 } });

    await rows(page, /place_order It worked/).press("ArrowUp");
    await page.keyboard.press("Enter");

    const sent = await region(page, "Sent").boundingBox();
    const cameBack = await region(page, "Came back").boundingBox();
    expect(await region(page, "Sent").innerText()).toContain('"quantity": 12');
    expect(cameBack?.x).toBe(sent?.x);
    expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(390);
    await page.keyboard.press("Escape");
    await expectCount(region(page, "Sent"), 0);
  });
});

describe("payloads", () => {
  test("keep their exact numbers, duplicate keys and key order", async ({ staple, shop }) => {
    const node = await staple.up((await shop.listen()).url);
    const page = await visit(node.inspector_url);
    const values = '{"id":9007199254740993,"price":1.0,"price":1E+2,"2":"b","1":"\\u0061"}';
    const body = `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"exact","arguments":${values}}}`;
    await post(node.mcp_url, body);

    await rows(page, /tried exact/).click();

    const shown = await region(page, "Sent: payload").innerText();
    expect(shown).toContain('\n      "id": 9007199254740993,\n');
    expect(shown.replace(/\s/g, "")).toBe(body);
  });

  test("markup in names, payloads and headers stays text", async ({ staple, shop }) => {
    const markup = "<img src=x onerror=alert(1)><b>bold</b>";
    const node = await staple.up((await shop.listen()).url);
    const page = await visit(node.inspector_url);
    const headers = { "x-note": markup, authorization: "Bearer planted-secret" };
    const client = await connect(node.mcp_url, { name: "<b>me</b>", headers });
    await client.callTool({ name: "place_order", arguments: { item: markup, quantity: 1 } });
    await expect(client.callTool({ name: markup })).rejects.toThrow();

    await expectShown(rows(page, `<b>me</b> tried ${markup}`));
    await rows(page, /^failed .* place_order/).click();
    await region(page, "Sent").getByText("Headers").click();

    expect(await region(page, "Came back").innerText()).toContain(`We do not sell ${markup}`);
    const shownHeaders = await region(page, "Sent: headers").innerText();
    expect(shownHeaders).toContain(markup);
    expect(shownHeaders).toContain("Bearer");
    expect(await page.content()).not.toContain("planted-secret");
    expect(await page.locator("main img, main b").count()).toBe(0);
    const response = await page.reload();
    expect(response?.headers()["content-security-policy"]).toContain("default-src 'self'");
  });

  test("a huge one is shown in part, and says so", async ({ staple, shop }) => {
    const node = await staple.up(shop.command);
    const page = await visit(node.inspector_url);
    const client = await connect(node.mcp_url);
    const padding = Array.from({ length: 500_000 }, (_, index) => index);
    await client.callTool({ name: "place_order", arguments: { ...smallOrder, padding } });

    await rows(page, /^ok .* place_order/).click();

    const sent = region(page, "Sent");
    await expectShown(sent.getByText(/Showing the first [\d,]+ of 3,[\d,]+ characters/));
    expect((await sent.boundingBox())?.height).toBeLessThan(500);
  });
});

describe("several runs and processes", () => {
  test("a tab outlives a restart of Staple, with no gap or duplicate", async ({ staple, shop }) => {
    const server = await shop.listen();
    const first = await staple.up(server.url);
    const page = await visit(first.inspector_url);
    await (await connect(first.mcp_url, { name: "before", era: "modern" })).callTool(goodCall);
    await expectShown(rows(page, /before tried place_order It worked/));

    await first.stop();
    await expectShown(page.getByRole("banner").getByText("Disconnected"));
    await expectShown(page.getByRole("alert").getByText("Lost the connection to Staple"));
    const second = await staple.up(server.url, ["--ui-port", new URL(first.api_url).port]);
    await (await connect(second.mcp_url, { name: "after", era: "modern" })).callTool(goodCall);

    await expectShown(rows(page, /after tried place_order It worked/));
    await expectCount(rows(page, /place_order/), 2);
    await expectShown(page.getByRole("banner").getByText("Live", { exact: true }));
    await expectShown(page.getByRole("banner").getByText(second.mcp_url));

    await page.goto("about:blank");
    await page.goto(first.inspector_url);
    await expectCount(rows(page, /place_order/), 2);
  });

  test("another process's session and rows are live on this one's pages", async ({
    staple,
    shop,
  }) => {
    const node = await staple.up((await shop.listen()).url);
    const page = await visit(node.inspector_url);
    await page.getByRole("link", { name: "Sessions" }).click();
    const sessions = page.getByRole("list", { name: "Sessions" }).getByRole("link");
    await expectCount(sessions, 1);

    const command = staple.standIn(shop.command, ["--name", "back-office"]);
    const client = await connect({ command, env: staple.env });
    await sessions.filter({ hasText: "back-office" }).filter({ hasText: "Live" }).click();
    await expectShown(rows(page, /plugged in/));
    await client.callTool(badCall);
    await rows(page, /hmm, that broke/).click();
    await expectShown(region(page, "Sent: payload"));
    expect(await page.getByText("Headers").count()).toBe(0);

    shop.fix();
    await page.getByRole("button", { name: "Try it again" }).click();
    await expectShown(replays(page).getByText("It worked"));

    await client.close();
    await expectShown(page.getByRole("banner").getByText("Stopped"));
  });
});

describe("signing in", () => {
  test("takes the terminal's link, and no other", async ({ staple, shop }) => {
    const node = await staple.up((await shop.listen()).url);
    const [address] = node.inspector_url.split("#");
    const page = await visit(address);
    await expectShown(page.getByRole("heading", { name: "You are signed out" }));

    await page.goto(`${address}#code=mistyped`);
    await expectShown(page.getByText("That link no longer works"));

    await page.goto(node.inspector_url);
    await expectShown(page.getByRole("heading", { name: "Waiting for an agent" }));
    expect(page.url()).toBe(address);
    expect(await page.context().cookies()).toEqual([]);
  });

  test("a token that Staple refuses signs the page out", async ({ staple, shop }) => {
    const node = await staple.up((await shop.listen()).url);
    const page = await visit(node.inspector_url);
    await expectShown(page.getByRole("heading", { name: "Waiting for an agent" }));

    await page.evaluate(() => localStorage.setItem("staple.token", "from-another-store"));
    await page.reload();

    await expectShown(page.getByRole("heading", { name: "You are signed out" }));
  });

  test("an unknown session says so, and leads to the list", async ({ staple, shop }) => {
    const node = await staple.up((await shop.listen()).url);
    const page = await visit(node.inspector_url.replace(`/s/${node.session}`, "/s/nowhere"));

    await expectShown(page.getByRole("heading", { name: "There is no such session" }));
    await page.getByRole("link", { name: "See all sessions" }).click();
    await expectShown(page.getByRole("list", { name: "Sessions" }).getByText(node.session));
  });
});
