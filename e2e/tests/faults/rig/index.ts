// The edge's rig, and beside it a Staple under a memory cap and the means to make things go wrong.

import { test as base } from "vitest";
import { CappedStaple } from "./capped.ts";

export * from "../../edge/rig/index.ts";
export * from "./capped.ts";
export * from "./clock.ts";
export * from "./floods.ts";
export * from "./store.ts";

export const test = base.extend("staple", () => new CappedStaple());
