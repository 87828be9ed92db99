// A PostgreSQL database as a release left it: that release's tables, with its frozen rows in them.

import { readFileSync } from "node:fs";
import { join } from "node:path";
import { DatabaseSync, type SQLOutputValue } from "node:sqlite";
import { onTestFinished } from "vitest";
import { e2eFolder, run } from "../harness/index.ts";
import { Postgres } from "../harness/postgres.ts";

/** `migrations` are the release's files, and `frozen` its SQLite database. Gives the URL. */
export async function postgresOf(migrations: string[], frozen: string): Promise<string> {
  const own = migrations.filter((file) => file.startsWith("postgres"));
  const script = [
    ...own.map((file) => readFileSync(join(e2eFolder, "../crates/store/migrations", file), "utf8")),
    `CREATE TABLE staple_format AS SELECT CAST(${own.length} AS BIGINT) AS version`,
    "DELETE FROM users",
    // This leaves foreign keys unchecked, so the tables can be filled in any order.
    "SET session_replication_role = replica",
    ...insertsOf(frozen),
  ];

  const { url } = await Postgres.start();
  const input = script.join(";\n");
  const { code, stderr } = await run(["psql", "--set", "ON_ERROR_STOP=1", url], { input });
  if (code !== 0) throw new Error(`psql exited with ${code}: ${stderr}`);
  return url;
}

function insertsOf(file: string): string[] {
  const database = new DatabaseSync(file);
  onTestFinished(() => database.close());
  const listing = "SELECT name FROM sqlite_schema WHERE type = 'table' AND name NOT LIKE 'sqlite%'";
  return database
    .prepare(listing)
    .all()
    .flatMap(({ name }) => {
      const rows = database.prepare(`SELECT * FROM ${name}`).all();
      return rows.map(
        (row) =>
          `INSERT INTO ${name} (${Object.keys(row)}) VALUES (${Object.values(row).map(literal)})`,
      );
    });
}

/** PostgreSQL reads a quoted value as whatever its column is. */
function literal(value: SQLOutputValue): string {
  if (value === null) return "NULL";
  if (value instanceof Uint8Array) return `'\\x${Buffer.from(value).toString("hex")}'`;
  return `'${String(value).replaceAll("'", "''")}'`;
}
