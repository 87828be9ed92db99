// The official conformance suite cannot tell Staple from the server behind it.

import {
  expect,
  nodeBinary,
  officialProgram,
  run,
  startPythonEverything,
  temporaryFolder,
  test,
} from "../harness/index.ts";

interface Scenario {
  name: string;
  passed: number;
  failed: number;
  /** The suite also runs scenarios for extensions, which do not count towards conformance. */
  scored: boolean;
}

async function runSuite(url: string, revision: string): Promise<Scenario[]> {
  const suite = [nodeBinary, officialProgram("conformance"), "server"];
  const { stdout } = await run([...suite, "--url", url, "--requirements", revision], {
    cwd: temporaryFolder(),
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

test.for([
  ["2025-11-25", 30],
  ["2026-07-28", 37],
] as const)(
  "%s: all %i scenarios pass, with the checks that pass directly",
  async ([revision, count], { staple }) => {
    const server = await startPythonEverything();
    const direct = await runSuite(server.url, revision);
    await server.restart();
    const node = await staple.up(server.url);

    const throughStaple = await runSuite(node.mcp_url, revision);

    expect(throughStaple).toEqual(direct);
    const scored = throughStaple.filter((scenario) => scenario.scored);
    expect(scored).toHaveLength(count);
    // A scenario that ran no check at all would otherwise count as a pass.
    expect(scored.filter(({ passed, failed }) => passed === 0 || failed > 0)).toEqual([]);
  },
);
