// Folders as a server's author has them.

import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { temporaryFolder } from "../../../harness/index.ts";

export * from "../../../harness/index.ts";

/** The source of a server that calls itself front-desk. */
export const desk = readFileSync(join(import.meta.dirname, "desk.mjs"), "utf8");

export function folderWith(files: Record<string, string>): string {
  const folder = temporaryFolder();
  for (const [name, text] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), text);
  }
  return folder;
}

/** The lines of a folder's staple.toml that are not comments. */
export function settingsIn(folder: string): string[] {
  return readFileSync(join(folder, "staple.toml"), "utf8").match(/^\w.*$/gm) ?? [];
}
