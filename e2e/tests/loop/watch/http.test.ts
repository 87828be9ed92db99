// An HTTP server is started and restarted by `--run`, or else waited for.

import {
  afterSaving,
  BUG,
  bulkQuote,
  connect,
  eventsOf,
  expect,
  isRunning,
  leaks,
  Program,
  Relay,
  rechecksOf,
  type Staple,
  saying,
  test,
} from "../rig/index.ts";

async function outputUnder(staple: Staple, id: string): Promise<string> {
  return (await staple.show(id)).between.map(({ body }) => body).join("\n");
}

test.for(["a laptop", "a relay"])(
  "on %s, --run files the stack trace under the red row, and restarts the server on a save",
  async (where, { staple: laptop, stockroom }) => {
    const staple = where === "a relay" ? (await Relay.start()).owner.developer() : laptop;
    const { port, url, line } = await stockroom.overHttp();
    const node = await staple.up(port, ["--run", line], { cwd: stockroom.folder });
    expect(node.mcp_url.endsWith(new URL(url).pathname)).toBe(true);
    const client = await connect(node.mcp_url);
    const release = stockroom.hold();
    const call = client.callTool(bulkQuote);
    const { id } = await staple.row({ tool: "quote", outcome: "pending" });
    await expect.poll(() => outputUnder(staple, id)).toMatch(/at totalCents .*prices\.ts/);
    release();
    await call;
    const red = await staple.row({ id, outcome: "failed" });

    const save = await afterSaving(node, () => stockroom.fix());

    expect(save).toMatchObject({ error: null, replayed: 1 });
    expect((await rechecksOf(staple, red))[0].recheck).toBe("fixed");
    expect(await client.callTool(bulkQuote)).toMatchObject(saying("9720 cents"));
    await expect.poll(() => stockroom.pids("start").map(isRunning)).toEqual([false, true]);

    const { stderr } = await node.stop();
    expect(stderr).toContain("Listening on");
    expect(stderr).toContain(BUG);
    await expect.poll(() => stockroom.pids("start").filter(isRunning)).toEqual([]);
  },
);

test("at Ctrl-C, a --run server is not blamed for the call in flight", async ({
  staple,
  stockroom,
}) => {
  const { url, line } = await stockroom.overHttp();
  const node = await staple.up(url, ["--run", line], { cwd: stockroom.folder });
  await node.program.printed(/Listening on/, "stderr");
  stockroom.hold();
  (await connect(node.mcp_url)).callTool(bulkQuote).catch(() => {});
  const { id } = await staple.row({ tool: "quote", outcome: "pending" });

  await node.program.stop("SIGINT");

  expect((await staple.row({ id })).notes).toMatchObject([
    { code: "recording_ended", blame: "staple" },
  ]);
});

test("--run has --cwd and --env, and the secrets in its output are not stored", async ({
  staple,
  stockroom,
}) => {
  const { url, line } = await stockroom.overHttp();
  const node = await staple.up(url, [
    ...["--run", `echo "Key $API_KEY, shelf $SHELF, token $STAPLE_TOKEN."; ${line}`],
    ...["--cwd", stockroom.folder, "--env", "API_KEY=planted-api-key", "--env", "SHELF=7"],
  ]);
  await node.program.printed(/Listening on/, "stderr");

  await node.stop();

  const output = (await eventsOf(staple)).filter(({ kind }) => kind === "stderr");
  expect(output.map(({ body }) => body)).toContain("Key [redacted], shelf 7, token .");
  expect(leaks(staple)).toEqual([]);
});

test("a --run server that does not start shows its error, and the next save recovers", async ({
  staple,
  stockroom,
}) => {
  const crash = 'throw new Error("No price list");';
  stockroom.edit("prices.ts", "const PRICES", `${crash} const PRICES`);
  const { url, line } = await stockroom.overHttp();
  const node = await staple.up(url, ["--run", line], { cwd: stockroom.folder });
  await staple.rowsWhen((rows) => JSON.stringify(rows).includes("No price list"), "--problems");

  const broken = await afterSaving(node, () => stockroom.fix());
  const recovered = await afterSaving(node, () => stockroom.edit("prices.ts", crash, ""));

  expect(broken.error).toMatch(/code 1\b.*No price list/s);
  expect(recovered.error).toBeNull();
  const client = await connect(node.mcp_url);
  expect(await client.callTool(bulkQuote)).toMatchObject(saying("9720 cents"));
});

test("a server that restarts itself is waited for", async ({ staple, stockroom }) => {
  const { url, command } = await stockroom.overHttp();
  const before = new Program(command);
  const node = await staple.up(url, ["--watch", stockroom.folder]);
  await before.printed(/Listening on/);
  await (await connect(node.mcp_url)).callTool(bulkQuote);
  const red = await staple.row({ tool: "quote", outcome: "failed" });
  await before.stop();

  const save = await afterSaving(node, () => {
    stockroom.fix();
    new Program(command);
  });

  expect(save).toMatchObject({ error: null, replayed: 1 });
  expect(await rechecksOf(staple, red)).toMatchObject([{ recheck: "fixed" }]);
});
