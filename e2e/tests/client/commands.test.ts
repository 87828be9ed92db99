// `staple tools` and `staple call`: what they send, what they print, and how they end.

import { join } from "node:path";
import {
  arrivalOf,
  bulkOrder,
  call,
  callForJson,
  callsOf,
  e2eFolder,
  everything,
  everythingCommand,
  expect,
  isRunning,
  LEGACY,
  MODERN,
  nodeBinary,
  nothingPending,
  on,
  reach,
  said,
  shell,
  startPythonEverything,
  startUpstream,
  test,
} from "./rig/index.ts";

test.for(["stdio", "http", "sse"] as const)(
  "server-everything over %s is listed and called, and the call is a row",
  async (transport, { staple }) => {
    const { target } = await reach(everything, transport);

    const listed = await staple.run(["tools", ...on(target)]);
    const called = await callForJson(staple, target, "get-sum", "a=2", "b=0.5");

    expect(listed.stdout).toContain("get-sum a=NUMBER b=NUMBER  [read-only]\n");
    expect(called).toMatchObject({ code: 0, metadata: { code: null, revision: LEGACY } });
    expect(said(called)).toBe("The sum of 2 and 0.5 is 2.5.");
    const { attempt } = await staple.show(called.metadata.attempt);
    expect(attempt).toMatchObject({ origin: "playground", tool: "get-sum", outcome: "ok" });
    expect(await staple.rows("--problems")).toEqual([]);
  },
);

test("Python's server is spoken to in 2026-07-28, or in the revision that is asked for", async ({
  staple,
}) => {
  const { url } = await startPythonEverything();

  const [tools] = await staple.json<{ name: string }[]>(["tools", url]);
  expect(tools.map(({ name }) => name)).toContain("test_x_mcp_header");
  expect(await callForJson(staple, url, "test_x_mcp_header", "region=Zürich ")).toMatchObject({
    code: 0,
    metadata: { revision: MODERN },
  });
  expect(await callForJson(staple, url, "test_reconnection", "--revision", LEGACY)).toMatchObject({
    code: 0,
    metadata: { revision: LEGACY },
  });
  const mixed = await call(staple, url, "test_multiple_content_types");
  expect(mixed.stdout).toMatch(/^\[image, image\/png, \d+ bytes\]$/m);
  const roots = ["mcps", "set", `local-${new URL(url).port}`, "--root", "file:///srv/shop"];
  expect((await staple.run(roots)).code).toBe(0);
  const asked = await call(staple, url, "test_input_required_result_list_roots");
  expect(asked.stdout).toContain("1 root");
});

test("NAME=VALUE is typed by the schema, on top of --args, and numbers stay exact", async ({
  staple,
}) => {
  const kitchen = [nodeBinary, join(e2eFolder, "servers/kitchen/main.ts")];
  const pairs = ["name=007", "guests=9007199254740993", "deposit=1.50", "outside=true"];
  const more = ['allergies=["nuts"]', "note=a=b", 'extras:={"high":null}'];

  const { metadata } = await callForJson(
    staple,
    kitchen,
    "book_table",
    ...pairs,
    ...more,
    "--args",
    '{"id":18446744073709551615,"name":"x"}',
  );

  expect((await staple.show(metadata.attempt)).arguments).toBe(
    '{"id":18446744073709551615,"name":"007","guests":9007199254740993,"deposit":1.50,"outside":true,' +
      '"allergies":["nuts"],"note":"a=b","extras":{"high":null}}',
  );
});

test("a result's numbers stay exact too", async ({ staple }) => {
  const exact = '{"content":[],"structuredContent":{"id":9007199254740993,"price":1.50}}';
  const { url } = await startUpstream((exchange) => {
    const { id, method } = JSON.parse(exchange.body.toString());
    const other = `{"supportedVersions":["${MODERN}"],"tools":[{"name":"find","inputSchema":{"maximum":1e400}}]}`;
    exchange.answer(
      `{"jsonrpc":"2.0","id":"${id}","result":${method === "tools/call" ? exact : other}}`,
    );
  });

  expect((await call(staple, url, "find", "--json")).stdout).toContain(`{"result":${exact},`);
  expect((await call(staple, url, "find")).stdout).toMatch(/9007199254740993,\s+"price": 1\.50/);
  expect((await staple.run(["tools", url, "--json"])).stdout).toContain('{"maximum":1e400}');
});

test("what does not fit is exit 2, is named, and is not sent", async ({ staple, shop }) => {
  const { url } = await shop.listen();
  const mistakes = {
    "place_order item=stapler quantity=many": /quantity.*integer/,
    "place_order item=stapler quantity=1.5": /quantity.*integer/,
    "place_order item=stapler quantity=": /quantity/,
    "place_order item=stapler quantity=1 gift=maybe": /gift/,
    "place_order item=stapler": /quantity.*required/,
    'place_order item=stapler quantity:="1"': /quantity.*--no-check/,
    "place_order quantity:={": /quantity/,
    "place_order --args [1]": /object/,
    "place_order stapler": /stapler.*NAME=VALUE/,
    "restock --revision 1999-01-01": /revision is one of/,
    place_ordr: /no tool "place_ordr".*place_order/,
  };

  for (const [line, words] of Object.entries(mistakes)) {
    const refusal = { code: 2, stdout: "", stderr: expect.stringMatching(words) };
    expect.soft(await call(staple, url, ...line.split(" ")), line).toMatchObject(refusal);
  }
  expect(shop.received("tools/call")).toEqual([]);

  const forced = await call(staple, url, "place_order", 'quantity:="1"', "--no-check");
  expect(forced.code).toBe(1);
  expect(callsOf(shop, "place_order")[0].body).toContain('"arguments":{"quantity":"1"}');
});

test("a tool that fails is exit 1, and names its row", async ({ staple, shop }) => {
  const { url } = await shop.listen();
  const args = ["place_order", "--args", JSON.stringify(bulkOrder)];

  const { code, stdout, stderr } = await call(staple, url, ...args);
  const execution = await callForJson(staple, url, ...args);

  expect({ code, stdout }).toEqual({ code: 1, stdout: "" });
  expect(stderr).toMatch(/reading 'percent'.*\n`staple show \w+-\d+`/);
  expect(execution).not.toHaveProperty("result");
  expect(execution).toMatchObject({
    code: 1,
    metadata: { code: "tool_error", reply: { isError: true } },
  });
});

test("a server that cannot be reached or started is exit 3, with the cause", async ({ staple }) => {
  const closed = await startUpstream();
  closed.close();
  const dying = shell("echo 'DATABASE_URL is not set' >&2; exit 4");

  for (const [target, cause] of [
    [closed.url, "refused"],
    [dying, "DATABASE_URL is not set"],
  ] as const) {
    const failure = { code: 3, stderr: expect.stringContaining(cause) };
    expect.soft(await staple.run(["tools", ...on(target)])).toMatchObject(failure);
    expect.soft(await call(staple, target, "restock")).toMatchObject(failure);
  }
});

test("a command gets --env and --cwd, is started once, and is gone afterwards", async ({
  staple,
  shop,
}) => {
  const flags = ["--env", "SHOP_BRANCH=north", "--cwd", shop.folder];

  const { stdout } = await call(staple, shop.command, "describe_branch", ...flags);

  expect(stdout).toBe(`Branch north in ${shop.folder}\n`);
  expect([...new Set(shop.received().map(({ pid }) => pid))].map(isRunning)).toEqual([false]);
});

test.for([LEGACY, MODERN])(
  "%s: Ctrl-C cancels the call, and leaves no child",
  async (revision, { staple, shop }) => {
    const program = staple.start([
      "call",
      "await_delivery",
      "--revision",
      revision,
      ...on(shop.command),
    ]);
    const { pid, body } = await arrivalOf(shop, "await_delivery");

    expect((await program.stop("SIGINT")).code).toBe(1);

    const cancelled = shop.received("notifications/cancelled").map((one) => JSON.parse(one.body));
    expect(cancelled).toMatchObject([{ params: { requestId: JSON.parse(body).id } }]);
    expect(isRunning(pid)).toBe(false);
    const rows = await staple.rows();
    expect(rows.find(({ tool }) => tool === "await_delivery")?.outcome).toBe("cancelled");
    expect(nothingPending(rows)).toBe(true);
  },
);

test("a server that asks for roots gets the instance's", async ({ staple }) => {
  await staple.run(["mcps", "add", "--name", "everything", ...on(everythingCommand)]);
  await staple.run(["mcps", "set", "everything", "--root", "/srv/my shop"]);

  const { stdout } = await call(staple, "everything", "get-roots-list");

  expect(stdout).toContain("URI: file:///srv/my%20shop");
});
