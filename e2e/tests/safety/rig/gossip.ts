// The gossip server's project: a folder with a `.env`, from which it is started.

import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { nodeBinary, Program, startPeer, temporaryFolder } from "../../../harness/index.ts";

export class Gossip {
  readonly folder = temporaryFolder();
  readonly command = [nodeBinary, join(import.meta.dirname, "gossip-server.ts")];

  constructor(dotenv: string | Buffer) {
    writeFileSync(join(this.folder, ".env"), dotenv);
    writeFileSync(join(this.folder, "passwords.txt"), "");
  }

  /** Serves HTTP at any path, and gives its origin. */
  async listen(): Promise<string> {
    const start = () => new Program([...this.command, "--http"], { cwd: this.folder });
    return (await startPeer("", start)).url;
  }

  /** Those that it has been sent, oldest first. */
  get passwords(): string[] {
    return readFileSync(join(this.folder, "passwords.txt"), "utf8").split("\n").slice(0, -1);
  }
}
