// A call is pending while the server works on it, and cancelled, not failed, if the client gives up.

import {
  connect,
  expect,
  nothingPending,
  problems,
  putInFront,
  routesAndEras,
  smallOrder,
  test,
  waitFor,
} from "../../harness/index.ts";

test.for(routesAndEras)(
  "a cancelled call is no problem: %s, %s",
  async ([route, era], { staple, shop }) => {
    const { address, node } = await putInFront(staple, shop, route);
    const client = await connect(address, { era });
    const user = new AbortController();
    const call = client.callTool({ name: "await_delivery" }, { signal: user.signal });
    const { id } = await staple.row({ tool: "await_delivery", outcome: "pending" });
    await waitFor("the call to reach the shop", () => shop.received("tools/call").length > 0);

    user.abort("Never mind");

    await expect(call).rejects.toThrow("Never mind");
    expect(await staple.row({ id })).toMatchObject({ outcome: "cancelled", client: "my-client" });

    await client.callTool({ name: "place_order", arguments: smallOrder });
    await client.close();
    await staple.row({ tool: "place_order", outcome: "ok" });
    await staple.rowsWhen(nothingPending);
    await node?.stop();
    expect(problems(await staple.rows())).toEqual([]);
  },
);
