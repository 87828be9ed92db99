// Records one call to a scripted server and opens its row, and finds the parts of an open row.

import type { Locator, Page } from "playwright-core";
import { region, rows, visit } from "../../../harness/browser.ts";
import { expect, type Staple, type StapleNode } from "../../../harness/index.ts";
import { type Behaviour, post, type Sending, startUpstream } from "../../edge/rig/index.ts";

export const callWith = (args: string, tool = "echo") =>
  `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":${JSON.stringify(tool)},"arguments":${args}}}`;

/** Answers every request with this result. */
export const resulting =
  (result: object): Behaviour =>
  (exchange) => {
    const { id } = JSON.parse(exchange.body.toString());
    exchange.answer(JSON.stringify({ jsonrpc: "2.0", id, result }));
  };

export const saying = (text: string) => resulting({ content: [{ type: "text", text }] });

interface Script {
  body?: string;
  headers?: Sending["headers"];
  server?: Behaviour;
}

export async function openCall(staple: Staple, { body = callWith("{}"), headers, server }: Script) {
  const upstream = await startUpstream(server);
  const node = await staple.up(upstream.url);
  await post(node.mcp_url, body, headers);
  return { node, upstream, page: await openRow(node, /^(?!pending)/) };
}

/** Opens the last row of that name, in a page that may use the clipboard. */
export async function openRow(node: StapleNode, name: RegExp): Promise<Page> {
  const page = await visit(node.inspector_url, {
    permissions: ["clipboard-read", "clipboard-write"],
  });
  await rows(page, name).last().click();
  await region(page, "Sent").waitFor();
  return page;
}

export const tree = (page: Page, half: "Sent" | "Came back") =>
  page.getByRole("tree", { name: `${half}: payload` });

export const item = (within: Locator, text: string | RegExp) =>
  within.getByRole("treeitem").filter({ hasText: text });

export const button = (within: Page | Locator, name: string) =>
  within.getByRole("button", { name, exact: true });

export const expectLines = (within: Locator) =>
  expect.poll(() => within.getByRole("treeitem").allTextContents());

export const expectClipboard = (page: Page) =>
  expect.poll(() => page.evaluate(() => navigator.clipboard.readText()));
