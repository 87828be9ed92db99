// The edge's rig, and beside it a server to edit, a server to script, and the loop's commands.

import { test as base } from "../../../harness/index.ts";
import { Stockroom } from "./stockroom.ts";

export { leaks, mcps } from "../../catalog/rig.ts";
export * from "../../edge/rig/index.ts";
export * from "./checking.ts";
export * from "./coding-agent.ts";
export * from "./saves.ts";
export * from "./scripted.ts";
export * from "./stockroom.ts";
export * from "./tracker.ts";

/** The harness's `test`, which also hands out a fresh `stockroom`. */
export const test = base.extend("stockroom", () => new Stockroom());
