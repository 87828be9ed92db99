// Does to Staple's database what another program could: locks it, or migrates it.

import { join } from "node:path";
import { DatabaseSync } from "node:sqlite";
import { onTestFinished } from "vitest";
import type { Staple } from "../../../harness/index.ts";

export function databaseFile(staple: Staple): string {
  return join(staple.home, "staple.db");
}

function open(staple: Staple): DatabaseSync {
  return new DatabaseSync(databaseFile(staple), { timeout: 30_000 });
}

/** Holds the write lock until the returned function is called. */
export function lockStore(staple: Staple): () => void {
  const database = open(staple);
  const unlock = () => {
    if (database.isOpen) database.close();
  };
  onTestFinished(unlock);
  database.exec("BEGIN IMMEDIATE");
  return unlock;
}

/** Marks the store as a much later Staple would. */
export function migrateStore(staple: Staple): void {
  const database = open(staple);
  database.exec("PRAGMA user_version = 1000000");
  database.close();
}
