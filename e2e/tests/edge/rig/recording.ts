// Reads what Staple has recorded: its exported events, and the files in its data folder.

import { createHash } from "node:crypto";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { parseJsonLines, type Row, type Staple } from "../../../harness/index.ts";

/** A line of an export, after the first. */
export interface StoredEvent {
  seq: number;
  direction: "to_server" | "to_client";
  kind: string;
  headers: [name: string, value: string][];
  path?: string;
  body?: string;
  body_base64?: string;
  cut?: boolean;
  redacted?: boolean;
}

export async function exportOf(staple: Staple, ...session: string[]): Promise<string> {
  const { code, stdout, stderr } = await staple.run(["export", ...session]);
  if (code !== 0) throw new Error(`staple export exited with ${code}: ${stderr}`);
  return stdout;
}

export async function eventsOf(staple: Staple, ...session: string[]): Promise<StoredEvent[]> {
  return parseJsonLines<StoredEvent>(await exportOf(staple, ...session)).slice(1);
}

export function bodyOf({ body, body_base64 }: StoredEvent): Buffer {
  return body_base64 ? Buffer.from(body_base64, "base64") : Buffer.from(body ?? "");
}

/** The bytes of each recorded message that went one way. */
export function messagesGoing(direction: StoredEvent["direction"], events: StoredEvent[]) {
  return events
    .filter((event) => event.kind === "message" && event.direction === direction)
    .map(bodyOf);
}

/** Stands for a body that is too large for a failed comparison to print. */
export function digest(body: string | Buffer): string {
  return createHash("sha256").update(body).digest("hex");
}

export function noteCodes({ notes }: Row): string[] {
  return notes.map((note) => note.code);
}

/** All that a row tells its reader. */
export function wordsOf({ text, outcome_text, notes }: Row): string {
  return [text, outcome_text, ...notes.flatMap((note) => [note.message, note.fix])].join("\n");
}

/** The path of every file and folder under a folder. */
export function entriesUnder(folder: string): string[] {
  return readdirSync(folder, { recursive: true, encoding: "utf8" }).map((e) => join(folder, e));
}
