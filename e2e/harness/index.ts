// What a test imports. Whatever a test starts through the harness ends with that test.

import { test as base } from "vitest";
import { Shop } from "./shop.ts";
import { Staple } from "./staple.ts";

export { describe, expect } from "vitest";
export * from "./certificate.ts";
export * from "./client.ts";
export * from "./conformance.ts";
export * from "./folder.ts";
export * from "./json-lines.ts";
export * from "./nginx.ts";
export * from "./output.ts";
export * from "./paths.ts";
export * from "./peers.ts";
export * from "./program.ts";
export * from "./reading.ts";
export * from "./relay.ts";
export * from "./routes.ts";
export * from "./shop.ts";
export * from "./staple.ts";
export * from "./tasks.ts";
export * from "./wait.ts";

/** Vitest's `test`, which hands a fresh `staple` and a fresh `shop` to the tests that name them. */
export const test = base.extend("staple", () => new Staple()).extend("shop", () => new Shop());
