// Presses as a hand makes them, and the requests that they cause.

import type { Locator, Page } from "playwright-core";

/** The second click comes once `between` is done, and lands on whatever is there by then. */
export async function doubleClick(target: Locator, between: () => Promise<unknown>): Promise<void> {
  const { mouse } = target.page();
  await target.click();
  await between();
  await mouse.down({ clickCount: 2 });
  await mouse.up({ clickCount: 2 });
  await settled(target.page());
}

/** Holds the last of the keys down, so that it repeats once `between` is done. */
export async function hold(page: Page, keys: string[], between: () => Promise<unknown>) {
  for (const key of keys) await page.keyboard.down(key);
  await between();
  await page.keyboard.down(keys[keys.length - 1]);
  for (const key of keys) await page.keyboard.up(key);
  await settled(page);
}

/** A list that grows by each request that changes something, at a path that matches. */
export function changesAt(page: Page, path: RegExp): string[] {
  const paths: string[] = [];
  page.on("request", (request) => {
    const { pathname } = new URL(request.url());
    if (request.method() !== "GET" && path.test(pathname)) paths.push(pathname);
  });
  return paths;
}

/** After a request of its own, any that an earlier press caused has been seen too. */
export async function settled(page: Page): Promise<void> {
  await Promise.all([page.waitForRequest(/favicon/), page.evaluate(`fetch("/favicon.svg")`)]);
}
