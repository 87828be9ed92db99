// A call can be replayed on another server than the one that it was recorded on.

import { join } from "node:path";
import {
  bulkOrder,
  connect,
  type Era,
  expect,
  putInFront,
  type Route,
  Shop,
  Staple,
  temporaryFolder,
  test,
} from "../../harness/index.ts";

/** Records a bulk order that fails, and stops recording. Returns the call's id. */
async function recordFailure(staple: Staple, shop: Shop, route: Route, era?: Era) {
  const { address, node } = await putInFront(staple, shop, route);
  const client = await connect(address, { era });
  await client.callTool({ name: "place_order", arguments: bulkOrder });
  await client.close();
  await node?.stop();
  return (await staple.row({ tool: "place_order", outcome: "failed" })).id;
}

function fixedShop(): Shop {
  const shop = new Shop();
  shop.fix();
  return shop;
}

test.for([
  ["Streamable HTTP", "legacy", "sse"],
  ["HTTP+SSE", "legacy", "http"],
  ["stdio -- COMMAND", "legacy", "http"],
  ["stdio -- COMMAND", "modern", "http"],
] as const)(
  "recorded over %s, %s, and replayed --on %s",
  async ([route, era, transport], { staple, shop }) => {
    const id = await recordFailure(staple, shop, route, era);
    const other = fixedShop();

    const { code, row } = await staple.replay(id, "--on", (await other.listen(transport)).url);

    expect({ code, ...row }).toMatchObject({ code: 0, outcome: "ok", replay_of: id });
    expect(other.received("tools/call")).toMatchObject([
      { body: shop.received("tools/call")[0].body },
    ]);
    expect(shop.received("tools/call")).toHaveLength(1);
  },
);

test.for(["legacy", "modern"] as const)(
  "recorded over HTTP, %s, and replayed on a command",
  async (era, { staple, shop }) => {
    const id = await recordFailure(staple, shop, "Streamable HTTP", era);
    const other = fixedShop();

    const { code, row } = await staple.replay(id, "--", ...other.command);

    expect({ code, ...row }).toMatchObject({ code: 0, outcome: "ok", replay_of: id });
    expect(other.received("tools/call")).toHaveLength(1);
  },
);

test.for(["Streamable HTTP", "up -- COMMAND"] as const)(
  "an import of %s reaches no server until --on names one",
  async (route, { staple, shop }) => {
    await recordFailure(staple, shop, route);
    const recording = join(temporaryFolder(), "recording.jsonl");
    await staple.run(["export", "-o", recording]);
    const colleague = new Staple();
    await colleague.json(["import", recording]);
    const { id } = await colleague.row({ tool: "place_order" });
    const seen = shop.received().length;

    const refused = await colleague.run(["replay", id]);

    expect(refused.stderr).toContain("--on");
    expect(refused.code).toBe(2);
    expect(shop.received()).toHaveLength(seen);

    const { code, row } = await colleague.replay(id, "--on", (await fixedShop().listen()).url);

    expect({ code, ...row }).toMatchObject({ code: 0, outcome: "ok", replay_of: id });
    expect((await colleague.show(id)).replays).toEqual([row]);
  },
);
