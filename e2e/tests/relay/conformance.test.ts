// The official conformance suite, through nginx with TLS, a relay and a tunnel.

import {
  Certificate,
  expect,
  notPassed,
  relayBehindNginx,
  runConformance,
  scoredScenarios,
  startPythonEverything,
  test,
} from "./rig/index.ts";

test.for(scoredScenarios)(
  "%s: of %i scenarios, only the one that insists on loopback's own name fails",
  async ([revision, count]) => {
    const [server, relay] = await Promise.all([
      startPythonEverything(),
      relayBehindNginx({ certificate: new Certificate() }),
    ]);
    const node = await relay.owner.developer().up(server.url);

    const scenarios = await runConformance(node.mcp_url, revision, relay.clientEnv);

    expect(node.mcp_url).toMatch(/^https:/);
    expect(scenarios.filter(({ scored }) => scored)).toHaveLength(count);
    expect(notPassed(scenarios)).toEqual(["dns-rebinding-protection"]);
  },
);
