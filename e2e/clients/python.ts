// The visit, as paid by the official Python client in `visit.py`.

import { join } from "node:path";
import { pythonBinary, run } from "../harness/index.ts";
import { answers, type Visitor } from "./visit.ts";

/** Tries 2026-07-28 first, and falls back to `initialize`. */
export const python: Visitor = async (address, calls) => {
  const script = join(import.meta.dirname, "visit.py");
  const input = JSON.stringify({ address, calls, answers });
  const { code, stdout, stderr } = await run([pythonBinary, script], { input });
  if (code !== 0) throw new Error(`The Python client exited with ${code}:\n${stderr}`);
  return JSON.parse(stdout);
};
