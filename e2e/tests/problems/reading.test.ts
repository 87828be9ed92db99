// A row can be read in the log without being opened, and found by what it shows.

import { join } from "node:path";
import {
  call,
  connect,
  expect,
  nodeBinary,
  type ProblemRow,
  post,
  read,
  request,
  startWorkshop,
  test,
} from "./rig/calls.ts";

test("the log gives arguments, errors and results in brief, and search finds them", async ({
  staple,
}) => {
  const server = await startWorkshop(({ q }) => (q === "boom" ? "It blew \x1b[2Jup" : undefined));
  const node = await staple.up(server.url);
  const boom = await call(node, "find", { q: "boom", limit: 5 });
  const escaped = String.raw`{"name":"find","arguments":{"q":"\u041f\u0440\u0438\u0432\u0435\u0442"}}`;
  await post(node.mcp_url, `{"jsonrpc":"2.0","id":"a","method":"tools/call","params":${escaped}}`);
  await post(node.mcp_url, request("b", "resources/read", { uri: "notes://today" }));
  await post(node.mcp_url, request("c", "prompts/get", { name: "summarise" }));
  await node.stop();

  const { stdout } = await staple.run(["log"]);
  for (const part of [
    'q="boom" limit=5',
    "It blew",
    "Привет",
    "Done",
    "notes://today",
    "summarise",
  ]) {
    expect(stdout).toContain(part);
  }
  expect(stdout).not.toContain("\x1b");
  const found = async (...args: string[]) => (await staple.rows(...args)).map(({ id }) => id);
  const [, greeting] = await found();
  expect(await found("--search", '"q": "boom"')).toEqual([boom.id]);
  expect(await found("--search", "привет")).toEqual([greeting]);
  expect(await found("--search", '"q": "Привет"')).toEqual([greeting]);
  expect(await found("--since", "10m")).toHaveLength(4);
  expect(await found("--since", "2999-01-01")).toEqual([]);
  expect(await found("--since", (await staple.show(greeting)).attempt.time)).toHaveLength(3);
});

test("banners and Staple's handshakes stay in the background, and every count agrees", async ({
  staple,
}) => {
  const node = await staple.upProbing([
    nodeBinary,
    join(import.meta.dirname, "../project/rig/desk.mjs"),
  ]);
  const path = `/sessions/${node.session}`;
  const session = () => read<{ attempts: number; report: string | null }>(node, path);
  await expect.poll(async () => (await session()).report).not.toBeNull();
  const client = await connect(node.mcp_url);
  await client.callTool({ name: "where" });
  await staple.replay((await staple.row({ tool: "where" })).id);

  const counts = async () => {
    const { stdout } = await staple.run(["log"]);
    const all = [
      Number(stdout.match(/^(\d+) rows, \d+ of them in the background/m)?.[1]),
      (await staple.rows()).length,
      (await staple.sessions())[0].attempts,
      (await session()).attempts,
      (await read<{ counts: { rows: number } }>(node, `${path}/attempts`)).counts.rows,
    ];
    return [...new Set(all)];
  };
  await expect.poll(counts, { timeout: 5_000 }).toHaveLength(1);
  const rows = await staple.json<ProblemRow>(["log"]);
  const replays = rows.filter((row) => row.origin === "replay" && !row.background);
  expect(replays).toMatchObject([{ tool: "where" }]);
  expect((await staple.run(["log"])).stdout).not.toContain("The desk is open");
  expect(await staple.rows("--search", "The desk is open")).not.toEqual([]);
});
