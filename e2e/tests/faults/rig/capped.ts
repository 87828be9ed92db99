// Runs Staple under the kernel's resource limits, which any user may lower with `prlimit`.

import { execFileSync } from "node:child_process";
import {
  type Command,
  type Exit,
  Program,
  type ProgramOptions,
  type RunOptions,
  run,
  Staple,
  stapleBinary,
} from "../../../harness/index.ts";

export const MIB = 1 << 20;

/** It counts writable mappings, touched or not, so it is well above what is ever resident. */
export const MEMORY_CAP = 384 * MIB;
export const BEYOND_THE_CAP = MEMORY_CAP + 16 * MIB;

/** A write past the file-size limit then fails, as on a full disk, and does not kill. */
const IGNORING_SIGXFSZ = ["sh", "-c", 'trap "" XFSZ; exec "$@"', "sh"];

/** A process of this Staple's that asks for more memory than the cap dies, and fails its test. */
export class CappedStaple extends Staple {
  /** The flags of `prlimit` for the processes that start from now on. */
  limits = [`--data=${MEMORY_CAP}`];

  command(args: string[]): Command {
    return [...IGNORING_SIGXFSZ, "prlimit", ...this.limits, stapleBinary, ...args];
  }

  override run(args: string[], options: RunOptions = {}): Promise<Exit> {
    return run(this.command(args), { ...options, env: { ...this.env, ...options.env } });
  }

  override start(args: string[], options: ProgramOptions = {}): Program {
    return new Program(this.command(args), { ...options, env: { ...this.env, ...options.env } });
  }
}

/** The flag of `prlimit` with which no file grows past this size. */
export const roomFor = (bytes: number | "unlimited") => `--fsize=${bytes}:`;

/** Fails a running program's writes to files, until the returned function is called. */
export function fillDisk({ child }: Program): () => void {
  const limit = (flag: string) => void execFileSync("prlimit", [`--pid=${child.pid}`, flag]);
  limit(roomFor(0));
  return () => limit(roomFor("unlimited"));
}
