// Follows what `staple up --watch --json` makes of each save.

import { basename } from "node:path";
import {
  parseJsonLines,
  type Row,
  type Staple,
  type StapleNode,
  waitFor,
} from "../../../harness/index.ts";

export interface Save {
  saved: string[];
  error: string | null;
  replayed: number;
  skipped: number;
  left_out?: number;
  tools_changed: boolean;
}

export interface Recheck extends Row {
  recheck: "fixed" | "still_failing" | "fails_differently" | null;
  verdict: string | null;
}

export function savesOf({ program: { stdout } }: StapleNode): Save[] {
  const lines = parseJsonLines<object>(stdout.slice(0, stdout.lastIndexOf("\n") + 1));
  return lines.filter((line): line is Save => "saved" in line);
}

/** Makes a change, and waits until Staple has dealt with it. */
export async function afterSaving(node: StapleNode, change: () => unknown): Promise<Save> {
  const before = savesOf(node).length;
  await change();
  const what = () => `a save. Staple printed:\n${node.program.stdout}\n${node.program.stderr}`;
  return waitFor(what, () => savesOf(node)[before]);
}

export function namesIn({ saved }: Save): string[] {
  return saved.map((path) => basename(path)).sort();
}

/** Waits until saves have caused `count` replays of a row, and returns them, oldest first. */
export async function rechecksOf(staple: Staple, { id }: Row, count = 1): Promise<Recheck[]> {
  const among = (rows: Row[]) =>
    (rows as Recheck[]).filter((row) => row.replay_of === id && row.recheck !== null);
  return among(await staple.rowsWhen((rows) => among(rows).length >= count));
}
