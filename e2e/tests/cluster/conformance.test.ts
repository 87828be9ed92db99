// The official conformance suite cannot tell three nodes, which take its requests in turn, from one.

import {
  expect,
  notPassed,
  runConformance,
  scoredScenarios,
  startPythonEverything,
  test,
} from "./rig/index.ts";

test("every scenario passes that can on a tunnel's host", async ({ cluster }) => {
  const server = await startPythonEverything();
  const tunnel = await cluster.owner.developer().up(server.url, ["--quiet"]);

  for (const [revision, count] of scoredScenarios) {
    const scenarios = await runConformance(tunnel.mcp_url, revision, cluster.owner.relay.clientEnv);

    expect(scenarios.filter(({ scored }) => scored)).toHaveLength(count);
    // It refuses to run against any host name but loopback's own.
    expect(notPassed(scenarios)).toEqual(["dns-rebinding-protection"]);
  }
});
