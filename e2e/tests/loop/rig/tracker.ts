// A private copy of the Python tracker, which writes its database and its log beside its source.

import { cpSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { type Command, e2eFolder, pythonBinary, temporaryFolder } from "../../../harness/index.ts";

export class Tracker {
  readonly #parent = temporaryFolder();
  readonly folder = join(this.#parent, "tracker");
  readonly command: Command = [pythonBinary, join(this.folder, "server.py")];

  constructor() {
    cpSync(join(e2eFolder, "servers/tracker"), this.folder, { recursive: true });
  }

  edit(before: string, after: string): void {
    const [draft, path] = [join(this.#parent, "draft"), join(this.folder, "server.py")];
    const source = readFileSync(path, "utf8");
    if (!source.includes(before)) throw new Error(`server.py does not have ${before}`);
    writeFileSync(draft, source.replace(before, after));
    renameSync(draft, path);
  }

  get starts(): number {
    return readFileSync(join(this.folder, "starts.log"), "utf8").trim().split("\n").length;
  }
}
