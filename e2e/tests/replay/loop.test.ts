// The loop: a call fails, the code is fixed, and the very same call is tried again.

import {
  bulkOrder,
  connect,
  describe,
  expect,
  putInFront,
  replyText,
  routesAndEras,
  test,
} from "../../harness/index.ts";

const { rawJSON } = JSON as JSON & { rawJSON(text: string): unknown };

/** A bulk order, spelled in ways that parsing and printing it again would not keep. */
const oddlySpelledOrder = {
  quantity: rawJSON("12.0"),
  item: rawJSON('"st\\u0061pler"'),
  serial: rawJSON("9007199254740993"),
};

describe.for(routesAndEras)("%s, %s", ([route, era]) => {
  test.for(["still runs", "has stopped"])(
    "a fixed call turns green when the node that recorded it %s",
    async (state, { staple, shop }) => {
      const { address, node, peer } = await putInFront(staple, shop, route);
      const client = await connect(address, { era });
      await client.callTool({ name: "place_order", arguments: oddlySpelledOrder });
      const original = await staple.row({ tool: "place_order", outcome: "failed" });
      if (state === "has stopped") {
        await client.close();
        await node?.stop();
      }
      shop.fix();
      await peer?.restart();

      const { code, row } = await staple.replay(original.id);

      expect(row).toMatchObject({
        text: "Replaying place_order",
        outcome_text: "It worked",
        outcome: "ok",
        origin: "replay",
        replay_of: original.id,
        supporting: false,
      });
      expect(code).toBe(0);

      const [before, after] = [await staple.show(original.id), await staple.show(row.id)];
      expect(before.sent?.body).toContain(JSON.stringify(oddlySpelledOrder));
      expect(shop.received("tools/call").at(-1)?.body).toBe(before.sent?.body);
      expect(replyText(after)).toBe("Ordered 12 × stapler for 9720 cents");
      expect(before).toMatchObject({ attempt: { outcome: "failed" }, replays: [{ id: row.id }] });
    },
  );
});

test("white space and duplicate keys are replayed as they were", async ({ staple, shop }) => {
  const node = await staple.up((await shop.listen()).url);
  const client = await connect(node.mcp_url);
  const body = `{ "id": 9007199254740991, "jsonrpc": "2.0", "method": "tools/call",\r\n\t"params": {
    "name": "place_order", "arguments": { "item": "glue", "item": "stapler", "quantity": 1e0 } } }\n`;
  const response = await fetch(node.mcp_url, {
    method: "POST",
    headers: {
      accept: "application/json, text/event-stream",
      "content-type": "application/json",
      "mcp-session-id": client.transport?.sessionId ?? "",
    },
    body,
  });
  await response.text();

  await staple.replay((await staple.row({ tool: "place_order", outcome: "ok" })).id);

  expect(shop.received("tools/call").map((call) => call.body)).toEqual([body, body]);
});

test("a call that still fails exits with 1, and each try is listed under the original", async ({
  staple,
  shop,
}) => {
  const node = await staple.up(shop.command);
  const client = await connect(node.mcp_url);
  await client.callTool({ name: "place_order", arguments: bulkOrder });
  const { id } = await staple.row({ tool: "place_order" });

  const tooSoon = await staple.replay(id);
  shop.fix();
  const fixed = await staple.replay(id);

  expect(tooSoon).toMatchObject({
    code: 1,
    row: { outcome: "failed", outcome_text: "That call came back with a problem" },
  });
  expect((await staple.show(id)).replays).toEqual([tooSoon.row, fixed.row]);
});

test.for(["http", "sse"] as const)(
  "a server that is down exits with 3: %s",
  async (transport, { staple, shop }) => {
    const server = await shop.listen(transport);
    const node = await staple.up(server.url);
    const client = await connect(node.mcp_url);
    await client.callTool({ name: "place_order", arguments: bulkOrder });
    const { id } = await staple.row({ tool: "place_order" });
    await server.stop();

    const { code, row } = await staple.replay(id);

    expect(row).toMatchObject({ outcome: "failed", origin: "replay", replay_of: id });
    expect(code).toBe(3);
  },
);

test("an attempt that does not exist is wrong usage", async ({ staple, shop }) => {
  const node = await staple.up(shop.command);

  const { code, stdout, stderr } = await staple.run(["replay", `${node.session}-999`]);

  expect({ code, stdout }).toEqual({ code: 2, stdout: "" });
  expect(stderr).toContain(`${node.session}-999`);
});
