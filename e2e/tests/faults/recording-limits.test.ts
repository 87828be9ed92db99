// Each limit on what is recorded, just below and just above, under the memory cap.

import { randomBytes } from "node:crypto";
import { gzipSync } from "node:zlib";
import {
  BEYOND_THE_CAP,
  callOfSize,
  countBytes,
  digest,
  droppedIn,
  expect,
  lockStore,
  MIB,
  noteCodes,
  post,
  type Row,
  resultOfSize,
  type Staple,
  startUpstream,
  storedBytes,
  test,
  toolCall,
  toolResult,
  unreadResponse,
} from "./rig/index.ts";

/** Has a server answer with this body, and gives the call's row. */
async function rowAnswered(staple: Staple, body: string | Buffer, headers = {}): Promise<Row> {
  const upstream = await startUpstream((exchange) => exchange.answer(body, 200, headers));
  const node = await staple.up(upstream.url, ["--quiet"]);
  expect(digest((await post(node.mcp_url, toolCall(1, "download"))).bytes)).toBe(digest(body));
  expect(await node.stop()).toMatchObject({ code: 0, stderr: "" });
  return (await staple.rows())[0];
}

const sides = [
  { excess: 0, isCut: false },
  { excess: 1, isCut: true },
];

test.for(sides)("an answer of 64 MiB + $excess", async ({ excess, isCut }, { staple }) => {
  const row = await rowAnswered(staple, resultOfSize(64 * MIB + excess));

  expect(row.outcome).toBe("ok");
  expect(noteCodes(row).includes("recorded_cut")).toBe(isCut);
});

test.for(sides)("an answer that unpacks to its limit + $excess", async (side, { staple }) => {
  staple.env.STAPLE_MAX_MESSAGE_MIB = "2";
  const packed = gzipSync(resultOfSize(2 * MIB + side.excess));

  const row = await rowAnswered(staple, packed, { "content-encoding": "gzip" });

  expect(row.outcome).toBe("ok");
  expect(noteCodes(row).includes("recorded_cut")).toBe(side.isCut);
});

// The default's worth takes a debug build too long to store, so this one is set lower.
test.for([
  { calls: 7, isDropped: false },
  { calls: 9, isDropped: true },
])("$calls calls of 1 MiB in a buffer of 8 MiB", async ({ calls, isDropped }, { staple }) => {
  const env = { STAPLE_BUFFER_MIB: "8" };
  const node = await staple.up((await startUpstream()).url, ["--quiet"], { env });
  const unlock = lockStore(staple);

  for (let id = 0; id < calls; id++) {
    expect((await post(node.mcp_url, callOfSize(MIB, id))).text).toBe(toolResult(id));
  }
  unlock();

  await node.stop();
  expect(droppedIn(await staple.rows()) > 0).toBe(isDropped);
});

test("the default buffer keeps a backlog larger than memory within the cap", async ({ staple }) => {
  const answer = Buffer.from(resultOfSize(4 * MIB));
  const upstream = await startUpstream((exchange) => exchange.answer(answer));
  const node = await staple.up(upstream.url, ["--quiet"]);
  lockStore(staple);

  for (let passed = 0; passed < BEYOND_THE_CAP; passed += answer.length) {
    const response = await unreadResponse(node.mcp_url, toolCall(1, "download"));
    expect(await countBytes(response)).toBe(answer.length);
  }

  expect(await node.stop("SIGKILL")).toMatchObject({ signal: "SIGKILL" });
});

test("JSON nested 128 deep is read, and 129 deep is forwarded as opaque", async ({ staple }) => {
  const upstream = await startUpstream();
  const node = await staple.up(upstream.url, ["--quiet"]);
  // The message, its params and its arguments are three of the levels.
  const calls = [128, 129].map((depth) =>
    toolCall(1, "deep", { a: JSON.parse("[".repeat(depth - 3) + "]".repeat(depth - 3)) }),
  );

  for (const call of calls) await post(node.mcp_url, call);

  await node.stop();
  expect(upstream.received.map(({ body }) => String(body))).toEqual(calls);
  const [within, beyond] = await staple.rows();
  expect(within).toMatchObject({ tool: "deep", outcome: "ok", notes: [] });
  expect(beyond.tool).toBe(null);
  expect(noteCodes(beyond)).toContain("nested_too_deep");
});

test("a store within its limit is left whole, and one past it loses its oldest", async ({
  staple,
}) => {
  const { url } = await startUpstream();
  const limitedTo = (mib: number) =>
    staple.up(url, ["--quiet"], { env: { STAPLE_MAX_STORE_MIB: String(mib) } });
  const upload = (node: { mcp_url: string }, tool: string) =>
    post(node.mcp_url, toolCall(1, tool, { data: randomBytes(300_000).toString("base64") }));
  const [limit, calls] = [3, 9];
  const node = await limitedTo(limit);
  const whenEmpty = storedBytes(staple);
  for (let call = 0; call < calls; call++) {
    await upload(node, `call${call}`);
    await staple.row({ tool: `call${call}` });
  }
  await node.stop();
  const next = await limitedTo(limit);
  await post(next.mcp_url, toolCall(1, "small"));
  await staple.row({ tool: "small" });
  expect(await staple.rows()).toHaveLength(calls + 1);

  for (const tool of ["last but one", "last"]) await upload(next, tool);

  const rows = await staple.rowsWhen(([first]) => first.text.includes("Older rows were removed"));
  expect(rows.map((row) => row.tool)).not.toContain("call0");
  expect(await staple.row({ tool: "last" })).toMatchObject({ outcome: "ok" });
  await expect.poll(() => storedBytes(staple)).toBeLessThanOrEqual(whenEmpty + limit * MIB);
});
