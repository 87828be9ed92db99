// Does to Staple's database what another program could: locks it, migrates it, or reads it.

import { join } from "node:path";
import { DatabaseSync } from "node:sqlite";
import { zstdDecompressSync } from "node:zlib";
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

export function alterStore(staple: Staple, statement: string): void {
  const database = open(staple);
  database.exec(statement);
  database.close();
}

/** Marks the store as a much later Staple would. */
export function migrateStore(staple: Staple): void {
  alterStore(staple, "PRAGMA user_version = 1000000");
}

const ZSTD_MAGIC = Buffer.from([0x28, 0xb5, 0x2f, 0xfd]);

/** Every value in every table, decompressed: all that a copy of the database gives away. */
export function storedText(staple: Staple): string {
  const database = open(staple);
  const tables = database.prepare("SELECT name FROM sqlite_schema WHERE type = 'table'").all();
  const rows = tables.flatMap(({ name }) => database.prepare(`SELECT * FROM ${name}`).all());
  database.close();
  const values = rows.flatMap((row) => Object.values(row));
  return values.map((it) => (it instanceof Uint8Array ? unpacked(Buffer.from(it)) : it)).join("\n");
}

/** Node decompresses one frame at a time. */
function unpacked(bytes: Buffer): string {
  if (!bytes.subarray(0, ZSTD_MAGIC.length).equals(ZSTD_MAGIC)) return bytes.toString("latin1");
  const next = bytes.indexOf(ZSTD_MAGIC, 1);
  const rest = next === -1 ? "" : unpacked(bytes.subarray(next));
  return zstdDecompressSync(bytes).toString("latin1") + rest;
}
