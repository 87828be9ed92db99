// Opens the Playground on a server, and finds its parts.

import { join } from "node:path";
import type { Locator, Page } from "playwright-core";
import { expectShown, region, visit } from "../../../harness/browser.ts";
import {
  type Command,
  e2eFolder,
  expect,
  nodeBinary,
  type ProgramOptions,
  type Staple,
  type StapleNode,
  type Target,
} from "../../../harness/index.ts";
import { button } from "../open-row/stage.ts";

export { button, expectClipboard } from "../open-row/stage.ts";

const KITCHEN: Command = [nodeBinary, join(e2eFolder, "servers/kitchen/main.ts")];

/** Nothing is set up but `staple up`. */
export async function openPlayground(staple: Staple, target: Target) {
  const node = await staple.up(target);
  return { node, page: await visitAt(node, `/ui/mcps/playground?id=${node.mcp_id}`) };
}

/** Told to speak 2026-07-28, since a command is offered a legacy revision first. */
export async function openKitchen(staple: Staple, flags: string[] = [], options?: ProgramOptions) {
  const node = await staple.up([...KITCHEN, ...flags], [], options);
  await changeMcp(node, { slug: "kitchen", revision: "2026-07-28" });
  return visitAt(node, "/ui/mcps/playground?id=kitchen");
}

export function visitAt(node: StapleNode, path: string): Promise<Page> {
  const address = new URL(path + new URL(node.inspector_url).hash, node.api_url);
  return visit(address.href, { permissions: ["clipboard-read", "clipboard-write"] });
}

export async function changeMcp(node: StapleNode, changes: object): Promise<void> {
  const response = await node.api(`/api/v1/mcps/${node.mcp_id}`, {
    method: "PATCH",
    headers: { "content-type": "application/json" },
    body: JSON.stringify(changes),
  });
  expect(response.status).toBe(200);
}

export const entries = (page: Page) => page.getByRole("complementary").getByRole("option");

export const entry = (page: Page, name: string) =>
  entries(page).filter({ has: page.getByText(name, { exact: true }) });

export async function select(page: Page, name: string): Promise<void> {
  await entries(page).getByText(name, { exact: true }).click();
  await page.getByRole("heading", { name, exact: true }).waitFor();
}

export const tab = (page: Page, name: string) => page.getByRole("tab", { name, exact: true });

export const field = (within: Page | Locator, label: string) =>
  within.getByLabel(label, { exact: true });

export const jsonEditor = (page: Page) => field(page, "Parameters as JSON");

export const result = (page: Page) => region(page, "Result");

export const expectText = (locator: Locator) => expect.poll(() => locator.innerText());

/** Picks from the menu beside a field. */
export async function choose(page: Page, label: string, action: string): Promise<void> {
  await button(page, `More for ${label}`).click();
  await page.getByRole("menuitem", { name: action, exact: true }).click();
}

/** Waits for the result, which must have this badge, and gives the content of its Response tab. */
export async function outcome(page: Page, badge: "Success" | "Error"): Promise<Locator> {
  await expectShown(result(page));
  expect(await result(page).innerText()).toMatch(new RegExp(`^${badge}`));
  return region(page, "Content");
}

export async function execute(page: Page, badge: "Success" | "Error", action = "Execute") {
  const [previous] = await result(page).elementHandles();
  await button(page, action).click();
  await previous?.waitForElementState("hidden");
  return outcome(page, badge);
}

/** The id of the result's row in the timeline. */
export async function attemptOf(page: Page): Promise<string> {
  const link = result(page).getByRole("link", { name: "See it in Activity" });
  return (await link.getAttribute("href"))?.split("open=")[1] ?? "";
}

/** Executes, and gives the arguments as the edge recorded them on their way to the server. */
export async function argumentsSent(page: Page, staple: Staple): Promise<string | null> {
  await execute(page, "Success");
  const { id } = await staple.row({ id: await attemptOf(page) });
  return (await staple.show(id)).arguments;
}
