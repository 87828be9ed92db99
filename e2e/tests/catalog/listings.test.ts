// A filtered list of tools loses those tools, and keeps every other byte.

import * as zlib from "node:zlib";
import {
  begin,
  byHand,
  change,
  expect,
  mcps,
  notification,
  post,
  type Reply,
  request,
  result,
  type Staple,
  shell,
  sse,
  startUpstream,
  test,
  toolCall,
} from "./rig.ts";

const tools = {
  echo: '{ "name" : "\\u0065cho", "inputSchema":{"maximum":9223372036854775807,"default":1.0} }',
  refund: '{"name":"refund","description":"Not \\"echo\\"","inputSchema":{"name":"echo"}}',
  pid: '{"z":1,"name":"pid","description":"é\\u00e9\\/"}',
};
const everyTool = [tools.refund, tools.echo, tools.refund, tools.pid, tools.refund];
const allowedTools = [tools.echo, tools.pid];

const page = (listed: string[], id = 1) =>
  `{"result":{"_meta":{"n":1E+2}, "tools":[${listed}], "nextCursor":"2"},"id":${id},"jsonrpc":"2.0"}`;

const list = request(1, "tools/list");

async function filtered(staple: Staple, path = "/mcp") {
  const upstream = await startUpstream(byHand);
  const node = await staple.up(upstream.origin + path);
  await change(node, node.mcp_id, { tools_filter: ["echo", "pid"] });
  async function exchange(body: string, answer: string | Buffer, headers = {}) {
    const reply = post(node.mcp_url, body, { "accept-encoding": "gzip, deflate, br, zstd" });
    (await upstream.next()).answer(answer, 200, {
      "content-length": Buffer.byteLength(answer),
      ...headers,
    });
    return reply;
  }
  return { upstream, node, exchange };
}

const codings = {
  gzip: [zlib.gzipSync, zlib.gunzipSync],
  deflate: [zlib.deflateSync, zlib.inflateSync],
  br: [zlib.brotliCompressSync, zlib.brotliDecompressSync],
  zstd: [zlib.zstdCompressSync, zlib.zstdDecompressSync],
};

/** The body as a client reads it, by the coding that its headers name. */
function decoded({ headers, bytes }: Reply): string {
  const coding = headers["content-encoding"] as keyof typeof codings | undefined;
  return (coding ? codings[coding][1](bytes) : bytes).toString();
}

/** The row has the server's own list, what the client got, and a note that says who changed it. */
async function expectBothRecorded(staple: Staple) {
  // The schemas above are there for their bytes, and a client would reject them.
  const row = await staple.row({ method: "tools/list", outcome: "failed" });
  expect(row.notes).toContainEqual(
    expect.objectContaining({ code: "changed_by_rule", blame: "staple" }),
  );
  expect((await staple.show(row.id)).came_back).toMatchObject({
    body: page(everyTool),
    delivered: { rule: "tool_filter", body: page(allowedTools) },
  });
}

test("as JSON, on any page and in a batch", async ({ staple }) => {
  const { exchange } = await filtered(staple);
  const secondPage = request(1, "tools/list", { cursor: "2" });
  const lookalike = result(2, { content: [], structuredContent: { tools: [{ name: "refund" }] } });

  expect((await exchange(list, page(everyTool))).text).toBe(page(allowedTools));
  expect((await exchange(secondPage, page([tools.refund]))).text).toBe(page([]));
  expect((await exchange(secondPage, page(allowedTools))).text).toBe(page(allowedTools));
  const batch = `[${list},${toolCall(2, "echo")}]`;
  expect((await exchange(batch, `[${lookalike}, ${page(everyTool)}]`)).text).toBe(
    `[${lookalike}, ${page(allowedTools)}]`,
  );
});

test("in an event stream, whose other events are not held back", async ({ staple }) => {
  const { upstream, node } = await filtered(staple);
  const reply = begin(node.mcp_url, { body: list });
  const stream = (await upstream.next()).stream();
  const before = `: still here\n\n${sse(notification("notifications/message", { data: "refund" }))}`;
  const answer = (listed: string[]) => `id: 7\n${sse(page(listed))}`;

  stream.write(before);
  await reply.receives(before);
  stream.write(answer(everyTool).slice(0, 100));
  stream.end(answer(everyTool).slice(100));

  await reply.ended;
  expect(reply.text).toBe(before + answer(allowedTools));
  await expectBothRecorded(staple);
});

test("on a stream that the client resumes", async ({ staple }) => {
  const { upstream, node } = await filtered(staple);
  const headers = { "mcp-session-id": "s-1" };
  const first = post(node.mcp_url, list, headers);
  (await upstream.next()).stream().end("id: 1\ndata: \n\n");
  await first;

  const resumed = begin(node.mcp_url, { headers: { ...headers, "last-event-id": "1" } });
  (await upstream.next()).stream().end(sse(page(everyTool)));

  await resumed.ended;
  expect(resumed.text).toBe(sse(page(allowedTools)));
});

test("from a server that compresses whatever it is asked for", async ({ staple }) => {
  const { exchange } = await filtered(staple);

  for (const [name, [encode]] of Object.entries(codings)) {
    const coding = { "content-encoding": name };
    const json = await exchange(list, encode(page(everyTool)), coding);
    const stream = await exchange(list, encode(sse(page(everyTool))), {
      ...coding,
      "content-type": "text/event-stream",
    });
    expect(decoded(json), name).toBe(page(allowedTools));
    expect(decoded(stream), name).toBe(sse(page(allowedTools)));
  }
});

test("over HTTP+SSE", async ({ staple }) => {
  const { upstream, node } = await filtered(staple, "/sse");
  const reply = begin(node.mcp_url);
  const stream = (await upstream.next()).stream();
  const endpoint = "event: endpoint\ndata: /messages?sessionId=1\n\n";
  stream.write(endpoint);
  await reply.receives(endpoint);

  const posted = post(new URL("/messages?sessionId=1", node.mcp_url).href, list);
  (await upstream.next()).answer("", 202);
  await posted;
  stream.end(sse(page(everyTool)));

  await reply.ended;
  expect(reply.text).toBe(endpoint + sse(page(allowedTools)));
  await expectBothRecorded(staple);
});

test("through a stand-in", async ({ staple }) => {
  const command = shell('read -r request; printf "%s\\n" "$1"', page(everyTool));
  await mcps(staple, "add", "--name", "lister", "--", ...command);
  await mcps(staple, "set", "lister", "--tools", "echo,pid");

  const { stdout } = await staple.run(["stdio", "--", ...command], { input: `${list}\n` });

  expect(stdout).toBe(`${page(allowedTools)}\n`);
  await expectBothRecorded(staple);
});

test("both versions of a list survive an export, and `show` prints them", async ({ staple }) => {
  const { exchange } = await filtered(staple);
  await exchange(list, page(everyTool));
  await expectBothRecorded(staple);

  const exported = await staple.run(["export"]);
  await staple.run(["import", "-"], { input: exported.stdout });

  await expectBothRecorded(staple);
  const { stdout } = await staple.run(["show", (await staple.row({ method: "tools/list" })).id]);
  const [said, delivered] = stdout.split("Staple's tool filter changed it, and the client got:");
  expect(said).toContain('"name": "refund"');
  expect(delivered).toContain('"name": "pid"');
  expect(delivered).not.toContain('"name": "refund"');
});
