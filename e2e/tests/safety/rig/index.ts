// The apps' rig, and beside it servers that test Staple's discretion, and all that it will tell.

export * from "../../apps/rig/index.ts";
export * from "./bank.ts";
export * from "./gossip.ts";
export * from "./outputs.ts";
export * from "./places.ts";
