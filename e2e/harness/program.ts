// A child process whose output is kept, and which ends with the test that started it.

import { type ChildProcessWithoutNullStreams, spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { onTestFinished } from "vitest";
import { waitFor } from "./wait.ts";

/** A program and its arguments. */
export type Command = string[];

export interface ProgramOptions {
  /** Added to the test's own environment; `undefined` removes a variable. */
  env?: Record<string, string | undefined>;
  cwd?: string;
  /** A file descriptor, which the program gets as number 3. */
  inherit?: number;
}

export interface Exit {
  code: number | null;
  signal: NodeJS.Signals | null;
  stdout: string;
  stderr: string;
}

const GRACE_MS = 20_000;

export class Program {
  readonly child: ChildProcessWithoutNullStreams;
  /** Settles once the process has ended and all its output has been read. */
  readonly exited: Promise<Exit>;
  readonly #stdout: Buffer[] = [];
  readonly #stderr: Buffer[] = [];
  #ended = false;

  constructor([file, ...args]: Command, { env, cwd, inherit }: ProgramOptions = {}) {
    this.child = spawn(file, args, {
      cwd,
      env: { ...process.env, ...env },
      stdio: ["pipe", "pipe", "pipe", inherit],
    }) as ChildProcessWithoutNullStreams;
    this.child.stdout.on("data", (chunk) => this.#stdout.push(chunk));
    this.child.stderr.on("data", (chunk) => this.#stderr.push(chunk));
    // A program may exit without reading its input; its exit code tells that story.
    this.child.stdin.on("error", () => {});
    this.child.on("error", (error) => this.#stderr.push(Buffer.from(error.message)));
    this.exited = new Promise((resolve) => {
      this.child.on("close", (code, signal) => {
        this.#ended = true;
        resolve({ code, signal, stdout: this.stdout, stderr: this.stderr });
      });
    });
    onTestFinished(() => this.#dispose());
  }

  get stdoutBytes(): Buffer {
    return Buffer.concat(this.#stdout);
  }

  get stdout(): string {
    return this.stdoutBytes.toString();
  }

  get stderr(): string {
    return Buffer.concat(this.#stderr).toString();
  }

  /** Waits for `pattern` on one of the streams, and fails at once if the program ends first. */
  printed(pattern: RegExp, stream: "stdout" | "stderr" = "stdout"): Promise<RegExpMatchArray> {
    const what = () =>
      `${pattern} from ${this.child.spawnargs.join(" ")}\n${this.stdout}\n${this.stderr}`;
    return waitFor(what, () => {
      const match = this[stream].match(pattern);
      if (!match && this.#ended) throw new Error(`The program ended before ${what()}`);
      return match;
    });
  }

  stop(signal: NodeJS.Signals = "SIGTERM"): Promise<Exit> {
    this.child.kill(signal);
    return this.exited;
  }

  /** Waits for the process alone, since a child that it leaked would hold its output open. */
  async #dispose(): Promise<void> {
    if (!this.child.kill("SIGTERM")) return;
    const lastResort = setTimeout(() => this.child.kill("SIGKILL"), GRACE_MS);
    await once(this.child, "exit");
    clearTimeout(lastResort);
  }
}

export interface RunOptions extends ProgramOptions {
  input?: string | Uint8Array;
}

/** Runs a command to its end. */
export function run(command: Command, { input, ...options }: RunOptions = {}): Promise<Exit> {
  const program = new Program(command, options);
  program.child.stdin.end(input);
  return program.exited;
}

/** One that has died is not, though in a container it can be seconds until it is reaped. */
export function isRunning(pid: number): boolean {
  try {
    process.kill(pid, 0);
    return process.platform !== "linux" || !/\) Z /.test(readFileSync(`/proc/${pid}/stat`, "utf8"));
  } catch {
    return false;
  }
}
