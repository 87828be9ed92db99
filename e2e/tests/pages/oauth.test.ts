// Signing in to a server from the pages, with the user's part played out in a second tab.

import type { Page } from "playwright-core";
import {
  expectAccessible,
  expectCount,
  expectShown,
  region,
  rows,
  visit,
} from "../../harness/browser.ts";
import { startGuarded } from "../../servers/guarded/guarded.ts";
import { expect, exposed, grants, mcps, type Staple, serve, test } from "../client/rig/index.ts";

const button = (page: Page, name: string | RegExp) =>
  page.getByRole("button", { name, exact: true });
const shows = (page: Page, role: "alert" | "status", hasText: string) =>
  expectShown(page.getByRole(role).filter({ hasText }).first());

async function open(staple: Staple, name: "edit" | "playground") {
  const server = await startGuarded();
  server.authority.user = "is asked";
  const [{ id }] = await mcps(staple, "add", server.url);
  const { origin, hash } = new URL((await serve(staple)).inspector_url);
  const page = await visit(`${origin}/ui/mcps/${name}?id=${id}${hash}`);
  return { server, page };
}

/** Presses Sign in, and gives the tab that opens. */
async function begin(page: Page): Promise<Page> {
  const [tab] = await Promise.all([
    page.context().waitForEvent("page"),
    button(page, /^Sign in/).click(),
  ]);
  return tab;
}

const choose = (tab: Page, name: "Allow" | "Deny") => tab.getByRole("link", { name }).click();

test("the Playground signs in when the server asks, renews its token and steps up", async ({
  staple,
}) => {
  const { server, page } = await open(staple, "playground");
  const answers: Promise<string>[] = [];
  page.on("requestfinished", (request) => {
    answers.push(
      request
        .response()
        .then((response) => response?.text() ?? "")
        .catch(() => ""),
    );
  });

  const tab = await begin(page);
  await shows(page, "status", "Signing in");
  expect(await tab.evaluate("window.opener")).toBeNull();
  await choose(tab, "Allow");
  await expectShown(tab.getByText("Staple is signed in"));

  await page.getByText("read_note").first().click();
  server.authority.accessTokens.clear();
  await button(page, "Execute").click();
  await expect.poll(() => server.ran).toEqual(["read_note"]);
  expect(grants(server)).toEqual(["authorization_code", "refresh_token"]);

  await page.getByText("write_note").first().click();
  await button(page, "Execute").click();
  await expectShown(page.getByText("with the scope notes:write").first());
  await expectAccessible(page);
  await choose(await begin(page), "Allow");
  await expect.poll(() => grants(server)).toHaveLength(3);
  await shows(page, "status", "Signed in");
  await expectShown(page.getByText("You have signed in since this call was refused."));
  await expectCount(region(page, "Content").getByText("with the scope notes:write"), 0);
  await button(page, "Execute").click();
  await expect.poll(() => server.ran).toEqual(["read_note", "write_note"]);
  expect(await exposed(staple, server, ...(await Promise.all(answers)))).toEqual([]);
});

test("the edit page signs in with a registered client, and disconnects", async ({ staple }) => {
  const { server, page } = await open(staple, "edit");
  const client = { client_id: "by-hand", client_secret: "typed-on-the-page" };
  // The SDK lets a loopback redirect have any port.
  server.authority.register({ ...client, redirect_uris: ["http://127.0.0.1/callback"] });
  await page.getByRole("radio", { name: "OAuth" }).check();
  await page.getByText("OAuth client").click();
  await page.getByLabel("Client ID").fill(client.client_id);
  await page.getByLabel("Client secret").fill(client.client_secret);

  await choose(await begin(page), "Allow");

  await shows(page, "status", "Signed in");
  await expectShown(page.getByText(server.metadata.issuer, { exact: true }));
  await expectShown(page.getByText("notes:read", { exact: true }));
  expect(server.issuer.at("/register")).toEqual([]);
  await expectAccessible(page);

  await button(page, "Disconnect").click();
  await shows(page, "status", "Signed out");
  expect([...server.authority.accessTokens, ...server.authority.refreshTokens]).toEqual([]);
  expect(await exposed(staple, server, await page.content())).toEqual([]);
});

test("a sign-in can be cancelled, and one that fails leads to the row where it stopped", async ({
  staple,
}) => {
  const { server, page } = await open(staple, "edit");
  await page.getByRole("radio", { name: "OAuth" }).check();
  await begin(page);
  await button(page, "Cancel").click();
  await shows(page, "status", "Signed out");

  const { authorization_endpoint } = server.metadata;
  server.metadata.authorization_endpoint = "javascript:alert(1)";
  const tabs = page.context().pages().length;
  await button(page, "Sign in").click();
  await shows(page, "alert", "javascript:alert(1)");
  expect(page.context().pages()).toHaveLength(tabs);
  expect(await page.locator('a[href^="javascript"]').count()).toBe(0);

  server.metadata.authorization_endpoint = authorization_endpoint;
  const tab = await begin(page);
  await choose(tab, "Deny");
  await expectShown(tab.getByText("Staple could not sign in"));
  await shows(page, "alert", "access_denied");
  await expectAccessible(page);

  await page.getByRole("alert").getByRole("link").click();
  await rows(page).last().click();
  await expectShown(page.getByText("access_denied").first());
  expect(grants(server)).toEqual([]);
});

test("a second sign-in that is cancelled or denied leaves the first in use", async ({ staple }) => {
  const { server, page } = await open(staple, "edit");
  await button(page, "Fetch tools").click();
  await expectCount(page.getByRole("alert"), 1);
  await page.getByRole("radio", { name: "OAuth" }).check();
  await choose(await begin(page), "Allow");
  await shows(page, "status", "Signed in");
  await expectCount(page.getByRole("alert"), 0);
  const tokens = [...server.authority.accessTokens];

  await begin(page);
  await button(page, "Cancel").click();
  await shows(page, "status", "Signed in");

  await choose(await begin(page), "Deny");
  await shows(page, "alert", "the earlier one is still in use");
  await shows(page, "alert", "access_denied");
  await shows(page, "status", "Signed in");
  await expectAccessible(page);
  await button(page, "Fetch tools").click();
  await expectShown(page.getByRole("checkbox", { name: "read_note" }));
  expect([...server.authority.accessTokens]).toEqual(tokens);
});
