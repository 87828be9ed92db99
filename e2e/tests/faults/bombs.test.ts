// A small body that unpacks to more than memory holds passes as it is, and is recorded cut.

import * as zlib from "node:zlib";
import {
  BEYOND_THE_CAP,
  digest,
  expect,
  MIB,
  noteCodes,
  post,
  sse,
  startUpstream,
  test,
  toolCall,
  toolResult,
} from "./rig/index.ts";

const PART = Buffer.alloc(8 * MIB, "a");
const PARTS = BEYOND_THE_CAP / PART.length;
const repeated = (packed: Buffer) => Array<Buffer>(PARTS).fill(packed);

/** Blocks that are flushed and not finished can follow each other, so one is packed for all. */
function deflateBomb(header: Buffer, start: string): Buffer {
  const blocks = (data: string | Buffer) =>
    zlib.deflateRawSync(data, { finishFlush: zlib.constants.Z_FULL_FLUSH });
  return Buffer.concat([header, blocks(start), ...repeated(blocks(PART))]);
}

async function brotliBomb(start: string): Promise<Buffer> {
  const params = { [zlib.constants.BROTLI_PARAM_QUALITY]: 2 };
  const packer = zlib.createBrotliCompress({ params });
  for (const part of [start, ...repeated(PART)]) packer.write(part);
  return Buffer.concat(await packer.end().toArray());
}

const bombs: Record<string, (start: string) => Buffer | Promise<Buffer>> = {
  gzip: (start) => deflateBomb(zlib.gzipSync("").subarray(0, 10), start),
  deflate: (start) => deflateBomb(zlib.deflateSync("").subarray(0, 2), start),
  br: brotliBomb,
  zstd: (start) =>
    Buffer.concat([zlib.zstdCompressSync(start), ...repeated(zlib.zstdCompressSync(PART))]),
};

const env = { STAPLE_MAX_MESSAGE_MIB: "1" };

test.for(Object.keys(bombs))("a %s bomb, sent both ways", async (coding, { staple }) => {
  const bomb = await bombs[coding]('{"jsonrpc":"2.0","id":1,"a":"');
  const headers = { "content-encoding": coding };
  const upstream = await startUpstream((exchange) => exchange.answer(bomb, 200, headers));
  const node = await staple.up(upstream.url, ["--quiet"], { env });

  const reply = await post(node.mcp_url, bomb, headers);

  expect([reply.bytes, upstream.received[0].body].map(digest)).toEqual([bomb, bomb].map(digest));
  expect((await node.stop()).code).toBe(0);
  expect((await staple.rows()).flatMap(noteCodes)).toContain("recorded_cut");
});

test("a bomb in an event stream", async ({ staple }) => {
  const bomb = await bombs.gzip("data: ");
  const upstream = await startUpstream((exchange) =>
    exchange.stream({ "content-encoding": "gzip" }).end(bomb),
  );
  const node = await staple.up(upstream.url, ["--quiet"], { env });

  const reply = await post(node.mcp_url, toolCall(1, "echo"));

  expect(digest(reply.bytes)).toBe(digest(bomb));
  await staple.rowsWhen((rows) => rows.flatMap(noteCodes).includes("recorded_cut"));
  expect((await node.stop()).code).toBe(0);
});

test("a stop waits for a stream that is still being unpacked", async ({ staple }) => {
  const comment = `: ${PART}\n\n`;
  const packed = zlib.gzipSync(comment.repeat(4) + sse(toolResult(1)));
  const upstream = await startUpstream((exchange) =>
    exchange.stream({ "content-encoding": "gzip" }).end(packed),
  );
  const node = await staple.up(upstream.url, ["--quiet"]);
  await post(node.mcp_url, toolCall(1, "echo"));

  await node.stop();

  expect(await staple.rows()).toMatchObject([{ tool: "echo", outcome: "ok" }]);
});
