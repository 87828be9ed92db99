// The harness, and beside it peers with no SDK in them, for tests that care about single bytes.

export * from "../../../harness/index.ts";
export * from "./agent.ts";
export * from "./database.ts";
export * from "./messages.ts";
export * from "./puppet.ts";
export * from "./recording.ts";
export * from "./terminal.ts";
export * from "./upstream.ts";
