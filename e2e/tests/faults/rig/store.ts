// Asks of a store whether it is sound, and how much it admits to having lost.

import { DatabaseSync } from "node:sqlite";
import { databaseFile, type Row, type Staple } from "../../edge/rig/index.ts";

function askOnce(staple: Staple, query: string): unknown {
  const database = new DatabaseSync(databaseFile(staple), { timeout: 30_000 });
  try {
    return Object.values(database.prepare(query).get() ?? {})[0];
  } finally {
    database.close();
  }
}

/** SQLite's own verdict: `ok`, or the first damage that it finds. */
export const integrityOf = (staple: Staple) => askOnce(staple, "PRAGMA integrity_check");

export function storedBytes(staple: Staple): number {
  const pages = "pragma_page_count, pragma_freelist_count, pragma_page_size";
  return Number(askOnce(staple, `SELECT (page_count - freelist_count) * page_size FROM ${pages}`));
}

export const droppedIn = (rows: Row[]) => rows.reduce((sum, row) => sum + (row.dropped ?? 0), 0);
