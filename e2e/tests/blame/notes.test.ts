// Notes on real traffic: what is noticed, who is blamed, and that it lasts through restarts and replays.

import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import {
  expect,
  hello,
  onTerminal,
  post,
  request,
  result,
  run,
  stapleBinary,
  startUpstream,
  test,
  toolCall,
} from "../edge/rig/index.ts";

const total = {
  name: "total",
  inputSchema: { type: "object", properties: { count: { type: "integer" } } },
  outputSchema: { type: "object", properties: { cents: { type: "integer" } } },
};
const wipe = {
  name: "wipe",
  inputSchema: { type: "object" },
  annotations: { destructiveHint: true },
};

/** A server whose tools and whose `cents` a test can change. */
async function startTill() {
  const till = { tools: [total, wipe] as object[], cents: "450" as unknown };
  const upstream = await startUpstream((exchange) => {
    if (exchange.request.method !== "POST") return exchange.answer("", 405);
    const { id, method } = JSON.parse(exchange.body.toString());
    if (id === undefined) return exchange.answer("", 202);
    if (method === "initialize") return exchange.answer(result(id, JSON.parse(hello).result));
    if (method === "tools/list") return exchange.answer(result(id, { tools: till.tools }));
    exchange.answer(result(id, { content: [], structuredContent: { cents: till.cents } }));
  });
  return Object.assign(till, upstream);
}

test("a 200 that the official client rejects is red until the server is fixed", async ({
  staple,
}) => {
  const till = await startTill();
  const node = await staple.up(till.url);
  const client = new Client({ name: "my-client", version: "1" });
  await client.connect(new StreamableHTTPClientTransport(new URL(node.mcp_url)));
  await client.listTools();
  await expect(client.callTool({ name: "total", arguments: {} })).rejects.toThrow(/output schema/);
  await client.close();

  const red = await staple.row({ tool: "total" });
  expect(red).toMatchObject({
    outcome: "failed",
    notes: [{ code: "invalid_output", blame: "server", path: "$.cents" }],
  });
  expect((await staple.replay(red.id)).row.outcome).toBe("failed");

  till.cents = 450;
  const { code, stdout } = await staple.run(["replay", red.id]);
  expect(code).toBe(0);
  expect(stdout).toContain('$.result.structuredContent.cents\n    - "450"\n    + 450');
});

test("log and show print each note with its blame and its fix", async ({ staple }) => {
  const node = await staple.up((await startTill()).url);
  await post(node.mcp_url, request(1, "tools/list"));
  await post(node.mcp_url, toolCall(2, "total", { count: "2" }));
  const { id } = await staple.row({ tool: "total" });

  for (const command of [["log"], ["show", id]]) {
    const { stdout } = await staple.run(command);
    expect(stdout).toMatch(
      /\[Agent\] The arguments break the tool's inputSchema at \$\.count.*\n +→ /,
    );
    expect(stdout).toContain("[Server] The result breaks the tool's outputSchema at $.cents");
  }
});

test("a changed tool list is noticed across a restart, and in an import", async ({ staple }) => {
  const till = await startTill();
  for (const tools of [[total, wipe], [total]]) {
    till.tools = tools;
    const node = await staple.up(till.url);
    await post(node.mcp_url, request(1, "tools/list"));
    await node.stop();
  }
  const notes = async () =>
    (await staple.rows()).map((row) => row.notes.map((note) => note.message));
  const expected = [[], ["The tool list has changed since it was last given: removed wipe."]];
  expect(await notes()).toEqual(expected);

  const imported = await staple.run(["import", "-"], {
    input: (await staple.run(["export"])).stdout,
  });
  expect(imported.code).toBe(0);
  expect(await notes()).toEqual(expected);
});

test("a destructive tool is replayed from a terminal only after a yes", async ({ staple }) => {
  const till = await startTill();
  const node = await staple.up(till.url);
  await post(node.mcp_url, request(1, "tools/list"));
  await post(node.mcp_url, toolCall(2, "wipe"));
  const { id } = await staple.row({ tool: "wipe" });
  const wipes = () => till.received.filter(({ body }) => body.includes('"wipe"')).length;
  const answering = (input: string) =>
    run(onTerminal([stapleBinary, "replay", id]), { env: staple.env, input });

  expect(await answering("\n")).toMatchObject({
    code: 2,
    stdout: expect.stringContaining("[y/N]"),
  });
  expect(wipes()).toBe(1);
  expect((await answering("y\n")).code).toBe(0);
  expect(wipes()).toBe(2);
});
