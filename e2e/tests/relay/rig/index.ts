// The client's rig, and beside it a relay whose first administrator has a machine to tunnel from.

import { test as base, Relay } from "../../client/rig/index.ts";

export * from "../../client/rig/index.ts";
export * from "./listening.ts";
export * from "./network.ts";
export * from "./tunnels.ts";

export const test = base
  .extend("relay", () => Relay.start())
  .extend("developer", ({ relay }) => relay.owner.developer());
