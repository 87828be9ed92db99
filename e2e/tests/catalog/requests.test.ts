// The filter judges a request by its body, and refuses one that a server could read another way.

import { gzipSync } from "node:zlib";
import {
  change,
  expect,
  mcps,
  notification,
  parseJsonLines,
  post,
  request,
  type Staple,
  startUpstream,
  test,
  toolCall,
} from "./rig.ts";

const message = (members: string) => `{"jsonrpc":"2.0","id":1,${members}}`;
const call = (params: string) => message(`"method":"tools/call","params":${params}`);

/** Some parser finds a call to `refund` in each of these. */
const ambiguous: Record<string, string> = {
  "a name given twice": call('{"name":"echo","name":"refund"}'),
  "a name given twice, allowed last": call('{"name":"refund","name":"echo"}'),
  "a name given twice, once escaped": call('{"name":"echo","n\\u0061me":"refund"}'),
  "a name in another case": call('{"name":"echo","Name":"refund"}'),
  "params given twice": call('{"name":"echo"},"params":{"name":"refund"}'),
  "params in another case": call('{"name":"echo"},"PARAMS":{"name":"refund"}'),
  "params with a long s, which folds to s": call('{"name":"echo"},"paramſ":{"name":"refund"}'),
  "a method given twice": message(
    '"method":"ping","method":"tools/call","params":{"name":"refund"}',
  ),
  "a method in another case": message('"Method":"tools/call","params":{"name":"refund"}'),
  "a name that is no string": call('{"name":["refund"]}'),
  "params by position": call('["refund"]'),
  "a trailing comma": call('{"name":"refund",}'),
  "a comment": call('{"name":/* "echo" */"refund"}'),
  "a second message after the first": toolCall(1, "echo") + toolCall(2, "refund"),
  "a byte order mark": `\ufeff${toolCall(1, "refund")}`,
  "nesting past the limit": call(`{"name":"refund","a":${"[".repeat(200)}${"]".repeat(200)}}`),
};

const blocked: Record<string, string> = {
  "a plain call": toolCall(1, "refund"),
  "an escaped name": call('{"name":"\\u0072efund"}'),
  "an escaped method": message('"method":"tools\\/call","params":{"name":"refund"}'),
  "the allowed name in another case": toolCall(1, "Echo"),
  "a call with no id": notification("tools/call", { name: "refund" }),
  "a batch": `[${toolCall(1, "refund")},${toolCall(2, "refund")}]`,
};

const allowed = [
  toolCall(1, "echo", { name: "refund", Name: "refund" }),
  ` ${call('{ "name" : "\\u0065cho", "arguments" : {"a":1.0,"b":9007199254740993} }')}`,
  `[${toolCall(1, "echo")}, ${request(2, "ping")}]`,
  request(1, "prompts/get", { name: "refund" }),
  '{"jsonrpc":"2.0","id":1,"result":{}}',
];

async function filtered(staple: Staple) {
  const upstream = await startUpstream();
  const node = await staple.up(upstream.url);
  await change(node, node.mcp_id, { tools_filter: ["echo"] });
  const bodies = () => upstream.received.map(({ body }) => body.toString());
  return { upstream, node, bodies };
}

test("what is blocked or ambiguous is refused, and passes once there is no filter", async ({
  staple,
}) => {
  const { node, bodies } = await filtered(staple);
  const cases = Object.entries({ ...blocked, ...ambiguous });

  for (const [what, body] of cases) {
    const { text, status } = await post(node.mcp_url, body);
    expect.soft(bodies(), what).not.toContain(body);
    if (body.includes('"id"')) expect.soft(text, what).toContain('"error"');
    expect.soft(status, what).toBeLessThan(500);
  }
  expect(bodies()).toEqual([]);

  await change(node, node.mcp_id, { tools_filter: null });
  for (const [, body] of cases) await post(node.mcp_url, body);
  expect(bodies()).toEqual(cases.map(([, body]) => body));
});

test("what is allowed keeps its bytes", async ({ staple }) => {
  const { node, bodies } = await filtered(staple);

  for (const body of allowed) await post(node.mcp_url, body);

  expect(bodies()).toEqual(allowed);
});

test("no header decides, and no wrapping hides a call", async ({ staple }) => {
  const { upstream, node, bodies } = await filtered(staple);
  const refund = toolCall(7, "refund");
  const gzip = { "content-encoding": "gzip" };

  const replies = [
    await post(node.mcp_url, refund, { "mcp-name": "echo", "mcp-method": "tools/call" }),
    await post(node.mcp_url, refund, { "mcp-method": "ping" }),
    await post(node.mcp_url, refund, { "content-type": "text/plain" }),
    await post(`${node.mcp_url}/`, refund),
    await post(node.mcp_url, [Buffer.from(refund.slice(0, 60)), Buffer.from(refund.slice(60))]),
    await post(node.mcp_url, gzipSync(refund), gzip),
  ];
  await post(node.mcp_url, toolCall(1, "echo"), { "content-encoding": "unheard-of" });
  await post(node.mcp_url, Buffer.from(refund, "utf16le"));

  for (const { message } of replies)
    expect(message).toMatchObject({ id: 7, error: { code: -32602 } });
  expect(bodies()).toEqual([]);

  const packed = gzipSync(toolCall(1, "echo"));
  await post(node.mcp_url, packed, { ...gzip, "mcp-name": "refund" });
  expect(upstream.received).toMatchObject([{ body: packed, request: { headers: gzip } }]);
});

test("a batch with one blocked call is refused whole", async ({ staple }) => {
  const { node, bodies } = await filtered(staple);

  const reply = await post(node.mcp_url, `[${toolCall(1, "echo")},${toolCall("b", "refund")}]`);

  const error = { message: expect.stringContaining("refund") };
  expect(reply.message).toMatchObject([
    { id: 1, error },
    { id: "b", error },
  ]);
  expect(bodies()).toEqual([]);
});

test("a stand-in judges each line in the same way", async ({ staple }) => {
  await mcps(staple, "add", "--name", "mirror", "--", "cat");
  const refused = Object.values({ ...blocked, ...ambiguous });
  const input = `${[...refused, ...allowed].join("\n")}\n${toolCall(9, "refund")}`;
  expect((await staple.run(["stdio", "--", "cat"], { input })).stdout).toBe(input);

  await mcps(staple, "set", "mirror", "--tools", "echo");
  const { stdout } = await staple.run(["stdio", "--", "cat"], { input });

  const lines = stdout.trimEnd().split("\n");
  expect(lines.filter((line) => !line.includes('"error"'))).toEqual(allowed);
  expect(parseJsonLines(stdout)).toContainEqual(expect.objectContaining({ id: 9 }));
});

test("the size limit holds for what a body decodes to", async ({ staple }) => {
  const { node, bodies } = await filtered(staple);
  const packed = gzipSync(toolCall(1, "echo", { text: "a".repeat(64 << 20) }));

  const { status, text } = await post(node.mcp_url, packed, { "content-encoding": "gzip" });

  expect({ status, bodies: bodies() }).toEqual({ status: 400, bodies: [] });
  expect(text).toContain("64 MiB");
});
