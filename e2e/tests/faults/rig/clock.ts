// A wall clock that a test can set, for one process alone.

import { execFileSync } from "node:child_process";
import { renameSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { temporaryFolder } from "../../../harness/index.ts";

export class Clock {
  /** What makes a process read this clock. */
  readonly env: { LD_PRELOAD: string; CLOCK_JUMP: string };

  constructor() {
    const folder = temporaryFolder();
    this.env = { LD_PRELOAD: join(folder, "clock.so"), CLOCK_JUMP: join(folder, "jump") };
    const source = join(import.meta.dirname, "clock.c");
    execFileSync("cc", ["-shared", "-fPIC", "-o", this.env.LD_PRELOAD, source]);
  }

  /** Puts it so far ahead of the true time, in one step. */
  setAhead(seconds: number): void {
    const next = `${this.env.CLOCK_JUMP}.next`;
    symlinkSync(String(seconds), next);
    renameSync(next, this.env.CLOCK_JUMP);
  }
}
