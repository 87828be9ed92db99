// What a release is held to from then on: its help, its API, and what it shows of a stored session.

import { createHash } from "node:crypto";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { e2eFolder, type Staple } from "../harness/index.ts";

export const releasesFolder = join(e2eFolder, "releases");

/** Seals the secrets in each frozen database. */
export const FROZEN_ENV = { STAPLE_SECRET_KEY: "the key of the frozen databases" };

/** The help of every command, by the words that name it. */
export async function helpOf(
  staple: Staple,
  words: string[] = [],
): Promise<Record<string, string>> {
  const { stdout } = await staple.run([...words, "--help"]);
  const listed = /^Commands:\n(.*?)\n\n/ms.exec(stdout)?.[1] ?? "";
  const names = Array.from(listed.matchAll(/^ {2}(?!help\b)(\S+)/gm), ([, name]) => name);
  const inner = await Promise.all(names.map((name) => helpOf(staple, [...words, name])));
  return Object.assign({ [["staple", ...words].join(" ")]: stdout }, ...inner);
}

/** All that the commands print of a store with one session. */
export async function contentsOf(staple: Staple) {
  const rows = await staple.rows();
  return {
    mcps: await staple.json(["mcps"]),
    sessions: await staple.sessions(),
    details: await Promise.all(rows.map(({ id }) => staple.show(id))),
  };
}

/** A migration that a release has run is never edited. */
export function migrationDigests(): Record<string, string> {
  const folder = join(e2eFolder, "../crates/store/migrations");
  const files = readdirSync(folder, { recursive: true, encoding: "utf8" });
  const digest = (file: string) =>
    createHash("sha256")
      .update(readFileSync(join(folder, file)))
      .digest("hex");
  const scripts = files.filter((file) => file.endsWith(".sql")).sort();
  return Object.fromEntries(scripts.map((file) => [file, digest(file)]));
}
