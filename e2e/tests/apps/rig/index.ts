// The client's rig, and beside it apps, the users who answer them, and endpoints to ask for.

export * from "../../client/rig/index.ts";
export * from "./app.ts";
export * from "./endpoint.ts";
