// `staple demo` lets a newcomer see the loop with nothing else installed.

import { connect, expect, problems, test } from "../harness/index.ts";

test("a scripted client calls a real server, and one call goes red", async ({ staple }) => {
  const node = await staple.demo();

  const failed = await staple.row({ method: "tools/call", outcome: "failed" }, node.session);

  expect(failed.outcome_text).toBe("That call came back with a problem");
  expect((await staple.rows()).map(({ method }) => method)).toContain("tools/list");
  expect((await node.stop("SIGINT")).code).toBe(0);
  expect(problems(await staple.rows()).map(({ id }) => id)).toEqual([failed.id]);
});

test("the demo's server works with an official client", async ({ staple }) => {
  const node = await staple.demo();
  const client = await connect(node.mcp_url);

  const { tools } = await client.listTools();

  expect(tools.map(({ name }) => name)).toContain("place_order");
  expect(await staple.row({ method: "tools/list", client: "my-client" })).toMatchObject({
    outcome_text: `Found ${tools.length} tools`,
  });
});
