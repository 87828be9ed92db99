// Runs a command with a terminal for its output.

import { type Command, pythonBinary } from "../../../harness/index.ts";

const SPAWN = "import os, pty, sys; sys.exit(os.waitstatus_to_exitcode(pty.spawn(sys.argv[1:])))";

export function onTerminal(command: Command): Command {
  return [pythonBinary, "-c", SPAWN, ...command];
}
