// Opens the pages in Chromium, finds their parts, and checks what must hold on all of them.

import axe from "axe-core";
import type { BrowserContextOptions, Locator, Page } from "playwright-core";
import { expect, onTestFinished } from "vitest";
import { launchChromium } from "./chromium.ts";

export async function newPage(options?: BrowserContextOptions): Promise<Page> {
  const browser = await launchChromium();
  onTestFinished(() => browser.close());
  return browser.newPage(options);
}

/** Opens a page, and fails the test if it throws, breaks its CSP or turns to another origin. */
export async function visit(url: string, options?: BrowserContextOptions): Promise<Page> {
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

/** The timeline's rows that are drawn, by what a screen reader would say of them. */
export function rows(page: Page, name?: string | RegExp): Locator {
  return page
    .getByRole("list", { name: "Attempts" })
    .getByRole("button", { name })
    .and(page.locator("[data-outcome][aria-expanded]"));
}

export const region = (page: Page, name: string) => page.getByRole("region", { name, exact: true });

export const expectCount = (locator: Locator, count: number) =>
  expect.poll(() => locator.count()).toBe(count);

export const expectShown = (locator: Locator) => expect.poll(() => locator.isVisible()).toBe(true);

/** Fails on any serious or critical finding of axe in the page as it is now, dark and light. */
export async function expectAccessible(page: Page): Promise<void> {
  await page.evaluate(axe.source);
  for (const colorScheme of ["dark", "light"] as const) {
    await page.emulateMedia({ colorScheme });
    const { violations } = await page.evaluate<axe.AxeResults>(
      "axe.run({ resultTypes: ['violations'], preload: false })",
    );
    const findings = violations
      .filter(({ impact }) => impact === "serious" || impact === "critical")
      .flatMap(({ id, nodes }) =>
        nodes.map((node) => `${id}: ${node.html} ${node.failureSummary}`),
      );
    expect(findings, `axe, in the ${colorScheme} theme`).toEqual([]);
  }
}
