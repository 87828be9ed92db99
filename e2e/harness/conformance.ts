// Runs the server scenarios of the official conformance suite against a URL.

import { temporaryFolder } from "./folder.ts";
import { nodeBinary, officialProgram } from "./paths.ts";
import { type ProgramOptions, run } from "./program.ts";

/** Each revision, with the number of scenarios that count towards it. */
export const scoredScenarios = [
  ["2025-11-25", 30],
  ["2026-07-28", 37],
] as const;

export interface Scenario {
  name: string;
  passed: number;
  failed: number;
  /** The suite also runs scenarios for extensions, which do not count towards conformance. */
  scored: boolean;
}

export async function runConformance(
  url: string,
  revision: string,
  env?: ProgramOptions["env"],
): Promise<Scenario[]> {
  const suite = [nodeBinary, officialProgram("conformance"), "server"];
  const { stdout } = await run([...suite, "--url", url, "--requirements", revision], {
    cwd: temporaryFolder(),
    env,
  });
  const [summary, unscored = ""] = stdout.slice(stdout.indexOf("SUMMARY")).split("Not scored");
  const lines = summary.matchAll(/ (\S+): (\d+) passed, (\d+) failed/g);
  return Array.from(lines, ([, name, passed, failed]) => ({
    name,
    passed: Number(passed),
    failed: Number(failed),
    scored: !unscored.includes(` ${name} `),
  }));
}

/** The names of the scored scenarios that failed, or that ran no check at all. */
export function notPassed(scenarios: Scenario[]): string[] {
  return scenarios
    .filter(({ scored, passed, failed }) => scored && (passed === 0 || failed > 0))
    .map(({ name }) => name);
}
