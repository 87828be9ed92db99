// The catalog's rig, and beside it the ways to call a tool and to sign in.

export * from "../../catalog/rig.ts";
export * from "./calling.ts";
export * from "./signing-in.ts";
