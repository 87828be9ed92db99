// What each release stored still opens, and what was written against it still works.

import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { DatabaseSync } from "node:sqlite";
import { gunzipSync } from "node:zlib";
import { e2eFolder, Staple, temporaryFolder } from "../harness/index.ts";
import { breaksIn } from "../releases/openapi.ts";
import { postgresOf } from "../releases/postgres.ts";
import {
  contentsOf,
  FROZEN_ENV,
  helpOf,
  migrationDigests,
  releasesFolder,
} from "../releases/surface.ts";
import { Postgres } from "./cluster/rig/index.ts";
import { check, expect, saying, startScripted, test } from "./loop/rig/index.ts";

/** Sentences are made when a row is read, and may get better. */
const WORDING = ["text", "outcome_text", "verdict", "label", "stream"];

const releases = readdirSync(releasesFolder).filter((name) => /^\d/.test(name));
const bytesOf = (release: string, name: string) =>
  readFileSync(join(releasesFolder, release, name));
const jsonOf = (release: string, name: string) =>
  JSON.parse(bytesOf(release, name).toString(), (key, value) =>
    name === "contents.json" && WORDING.includes(key) ? undefined : value,
  );
const exportOf = async (staple: Staple) => (await staple.run(["export"])).stdout;
const eventsIn = (text: string) =>
  text
    .trim()
    .split("\n")
    .slice(1)
    .map((line) => JSON.parse(line));

function databaseOf(release: string, folder: string): string {
  const file = join(folder, "staple.db");
  writeFileSync(file, gunzipSync(bytesOf(release, "staple.db.gz")), { mode: 0o600 });
  return file;
}

test.for(releases)("the database of %s opens whole in both engines, and moves", async (release) => {
  const onSqlite = new Staple(undefined, FROZEN_ENV);
  databaseOf(release, onSqlite.home);
  const STAPLE_DATABASE = (await Postgres.start()).url;
  const onPostgres = new Staple(undefined, { ...FROZEN_ENV, STAPLE_DATABASE });
  await onPostgres.json(["restore", databaseOf(release, temporaryFolder())]);

  const migrations = Object.keys(jsonOf(release, "migrations.json"));
  const asReleased = await postgresOf(migrations, databaseOf(release, temporaryFolder()));
  const migrated = new Staple(undefined, { ...FROZEN_ENV, STAPLE_DATABASE: asReleased });

  for (const staple of [onSqlite, onPostgres, migrated]) {
    expect(await contentsOf(staple)).toMatchObject(jsonOf(release, "contents.json"));
    const frozen = eventsIn(bytesOf(release, "export.jsonl").toString());
    expect(eventsIn(await exportOf(staple))).toMatchObject(frozen);
  }
  expect(migrationDigests()).toMatchObject(jsonOf(release, "migrations.json"));
});

test.for(releases)("a rebuild keeps the rows and marks of %s, in both engines", async (release) => {
  const onSqlite = new Staple(undefined, FROZEN_ENV);
  databaseOf(release, onSqlite.home);
  const STAPLE_DATABASE = (await Postgres.start()).url;
  const onPostgres = new Staple(undefined, { ...FROZEN_ENV, STAPLE_DATABASE });
  await onPostgres.json(["restore", databaseOf(release, temporaryFolder())]);

  const misjudged = new DatabaseSync(join(onSqlite.home, "staple.db"));
  misjudged.exec("UPDATE attempts SET tool = 'misread' WHERE tool = 'pay'");
  misjudged.close();

  for (const staple of [onSqlite, onPostgres]) {
    const [{ changed }] = await staple.json<{ changed: number }>(["sessions", "rebuild"]);
    expect(changed > 0).toBe(staple === onSqlite);
    expect(await contentsOf(staple)).toMatchObject(jsonOf(release, "contents.json"));
  }
});

test.for(releases)("the export and the test file of %s are read", async (release, { staple }) => {
  await staple.json(["import", join(releasesFolder, release, "export.jsonl")]);
  const frozen = eventsIn(bytesOf(release, "export.jsonl").toString());
  expect(eventsIn(await exportOf(staple))).toMatchObject(frozen);
  const { details } = jsonOf(release, "contents.json");
  expect(await staple.rows()).toHaveLength(details.length);

  const file = join(releasesFolder, release, "shop.test.json");
  const server = await startScripted({ find: saying("Café 📎"), order: {}, pay: {} });
  expect((await check(staple, file, server.url)).code).toBe(0);
  server.answers.find = saying("Tea");
  expect((await check(staple, file, server.url)).code).toBe(1);
});

test.for(releases)("every command, flag and choice of %s is there", async (release, { staple }) => {
  const offers = (help: Record<string, string>) =>
    Object.entries(help).flatMap(([command, text]) => {
      const flags = text.matchAll(/^ {2,6}(?:(-\w), )?(--[\w-]+(?: <)?)/gm);
      const choices = text.matchAll(/^ +- ([\w-]+)|\[possible values: ([^\]]+)\]/gm);
      const words = [...flags, ...choices].flatMap(([, ...found]) => found.join(",").split(/,\s*/));
      return [command, ...words.filter(Boolean).map((word) => `${command} ${word}`)];
    });
  const [before, now] = [offers(jsonOf(release, "help.json")), offers(await helpOf(staple))];

  expect(before).toEqual(expect.arrayContaining(["staple mcps set --apps", "staple export har"]));
  expect(before.filter((offer) => !now.includes(offer))).toEqual([]);
});

test.for(releases)("the API has only grown since %s", (release) => {
  const before = jsonOf(release, "openapi.json");
  const now = JSON.parse(readFileSync(join(e2eFolder, "../crates/api/openapi.json"), "utf8"));
  expect(breaksIn(before, now)).toEqual([]);

  delete now.paths["/api/v1/sessions"].get;
  now.components.schemas.Attempt.properties.seq.type = "string";
  now.components.schemas.Outcome.enum.pop();
  now.components.schemas.ReplayRequest.required = ["reason"];
  expect(breaksIn(before, now)).toHaveLength(4);
});
