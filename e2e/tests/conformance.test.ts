// The official conformance suite cannot tell Staple from the server behind it.

import {
  expect,
  notPassed,
  runConformance,
  scoredScenarios,
  startPythonEverything,
  test,
} from "../harness/index.ts";

test.for(scoredScenarios)(
  "%s: all %i scenarios pass, with the checks that pass directly",
  async ([revision, count], { staple }) => {
    const server = await startPythonEverything();
    const direct = await runConformance(server.url, revision);
    await server.restart();
    const node = await staple.up(server.url);

    const throughStaple = await runConformance(node.mcp_url, revision);

    expect(throughStaple).toEqual(direct);
    expect(throughStaple.filter(({ scored }) => scored)).toHaveLength(count);
    expect(notPassed(throughStaple)).toEqual([]);
  },
);
