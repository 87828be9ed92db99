// Redaction leaves alone what is no secret.

import { createHash, randomBytes, randomUUID } from "node:crypto";
import {
  connect,
  eventsOf,
  everythingCommand,
  expect,
  messageIn,
  nothingPending,
  post,
  startPythonEverything,
  startUpstream,
  test,
  toolCall,
} from "./rig/index.ts";

/** Those that give away the whole environment, fetch from the network, or wait for a person. */
const SKIPPED = /get-env|gzip|long-running|research|toggle|elicit|sampling|reconnection|input/;

const ARGUMENTS: Record<string, Record<string, unknown>> = {
  echo: { message: `Order ${randomUUID()} costs 100000 tokens` },
  "get-sum": { a: 100000, b: 1000000 },
  "get-annotated-message": { messageType: "success", includeImage: true },
  "get-structured-content": { location: "Chicago" },
};

test.for(["TypeScript", "Python"])(
  "nothing is redacted in ordinary calls to the %s example server",
  async (language, { staple }) => {
    const target = language === "Python" ? (await startPythonEverything()).url : everythingCommand;
    const env = { MAX_MCP_OUTPUT_TOKENS: "100000", TOKENIZERS_PARALLELISM: "false" };
    const node = await staple.up(target, [], { env });
    const client = await connect(node.mcp_url);

    const tools = (await client.listTools()).tools.filter(({ name }) => !SKIPPED.test(name));
    for (const { name } of tools) {
      await client.callTool({ name, arguments: ARGUMENTS[name] ?? {} }).catch(() => "It has a row");
    }
    for (const { uri } of (await client.listResources()).resources)
      await client.readResource({ uri });
    await client.listPrompts();
    await staple.rowsWhen((rows) => rows.at(-1)?.method === "prompts/list" && nothingPending(rows));
    await node.stop();

    expect(tools.length).toBeGreaterThan(5);
    expect((await eventsOf(staple)).filter(({ redacted }) => redacted)).toEqual([]);
  },
);

test("counts, cursors, ids and hashes stay, whatever they are called", async ({ staple }) => {
  const env = { MAX_MCP_OUTPUT_TOKENS: "100000", SSH_AUTH_SOCK: "/tmp/agent.sock" };
  const node = await staple.up((await startUpstream()).url, [], { env });
  const call = toolCall(1, "search", {
    limit: 1000000,
    max_tokens: 100000,
    path: "/tmp/agent.sock",
    cursor: randomBytes(24).toString("base64url"),
    page_token: randomBytes(24).toString("base64url"),
    nextPageToken: randomBytes(24).toString("base64"),
    idempotency_key: randomUUID(),
    key: "PROJ-1234",
    sha256: createHash("sha256").update("a file").digest("hex"),
    image: randomBytes(50_000).toString("base64"),
  });

  await post(node.mcp_url, call);

  const row = await staple.row({ tool: "search" });
  expect(row).toMatchObject({ outcome: "ok", notes: [] });
  expect(messageIn((await staple.show(row.id)).sent)).toEqual(JSON.parse(call));
});
