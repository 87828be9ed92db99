// Finds the user's own stack frame in what the server printed.

import type { Frame } from "../api/model";

/** Spaces, and the borders of a box that a trace may be drawn in. */
const PADDING = /[\s│]/g;

/** The offsets of the lines that name the frame. A narrow box may have wrapped it over two. */
export function findFrame(text: string, { file, line }: Frame): [from: number, to: number] | null {
  const lines = text.split("\n");
  const squeezed = lines.map((each) => each.replace(PADDING, ""));
  const path = file.replace(PADDING, "");
  for (const name of [path, path.split(/[\\/]/).at(-1) ?? path]) {
    for (const span of [1, 2]) {
      const first = squeezed.findIndex((_, index) =>
        namesPlace(squeezed.slice(index, index + span).join(""), name, line),
      );
      if (first >= 0) {
        const from = lines.slice(0, first).reduce((sum, each) => sum + each.length + 1, 0);
        return [from, from + lines.slice(first, first + span).join("\n").length];
      }
    }
  }
  return null;
}

/** Knows `server.py:14`, as most runtimes write a place, and Python's `"server.py", line 14`. */
function namesPlace(squeezed: string, name: string, line: number): boolean {
  const afterEachName = squeezed.split(name).slice(1);
  return afterEachName.some((rest) => rest.match(/^(?::|",line)(\d+)/)?.[1] === String(line));
}
