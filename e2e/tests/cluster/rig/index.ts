// The edge's rig, and beside it PostgreSQL, a cluster on it, and the means to load and read one.

import { Postgres } from "../../../harness/postgres.ts";
import { test as base } from "../../edge/rig/index.ts";
import { Cluster } from "./cluster.ts";

export * from "../../../harness/postgres.ts";
export * from "../../edge/rig/index.ts";
export * from "./cluster.ts";
export * from "./timeline.ts";
export * from "./traffic.ts";

export const test = base
  .extend("postgres", () => Postgres.start())
  .extend("cluster", ({ postgres }) => Cluster.start(postgres));
