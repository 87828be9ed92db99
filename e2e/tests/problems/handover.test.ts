// One call goes to a colleague: as a file to replay, as a bug report, or as a curl command.

import { dirname } from "node:path";
import {
  bulkOrder,
  call,
  connect,
  expect,
  post,
  read,
  run,
  Staple,
  standing,
  stapleBinary,
  startWorkshop,
  test,
  toolCall,
} from "./rig/calls.ts";

const TOKEN = "ann-token-0123456789";
const PASSWORD = "planted-password";

test.for(["stdio", "http"])(
  "a row of either era is exported alone from %s, and replayed elsewhere",
  async (transport, { staple, shop }) => {
    const server = transport === "http" ? await shop.listen("http", [TOKEN]) : undefined;
    const node = await staple.up(server?.url ?? shop.command);
    const files = await Promise.all(
      (["legacy", "modern"] as const).map(async (era) => {
        const headers = { authorization: `Bearer ${TOKEN}` };
        const client = await connect(node.mcp_url, { era, name: era, headers });
        const order = (args: object) =>
          client.callTool({ name: "place_order", arguments: { ...args } });
        await client.listTools();
        await order({ item: "stapler", quantity: 1, postcode: "another-call" });
        await order({ ...bulkOrder, region: "north", password: PASSWORD });
        await order({ item: "stapler", quantity: 13, postcode: "another-call" });
        const { id } = await staple.row({ client: era, outcome: "failed" });
        return (await staple.run(["export", id])).stdout;
      }),
    );
    shop.fix();
    await server?.restart();
    const on = server
      ? ["--on", server.url, "-H", `Authorization: Bearer ${TOKEN}`]
      : ["--", ...shop.command];

    for (const input of files) {
      expect([TOKEN, PASSWORD, "another-call"].filter((text) => input.includes(text))).toEqual([]);
      const colleague = new Staple();
      const { stdout } = await colleague.run(["import", "-"], { input });
      const [row, ...others] = await colleague.rows("--method", "tools/call");
      expect([row.outcome, others]).toEqual(["failed", []]);
      expect(stdout).toContain(`staple replay ${row.id}`);
      expect(await standing(colleague)).toEqual(["place_order open 1"]);
      expect(await colleague.replay(row.id, "password=own", ...on)).toMatchObject({ code: 0 });
    }
  },
);

test("a replay on a colleague's server fixes the problem of an imported row", async ({
  staple,
}) => {
  const server = await startWorkshop(() => "The till is shut");
  const { id } = await call(await staple.up(server.url), "pay", { sum: 1 });
  const colleague = new Staple();
  await colleague.run(["import", "-"], { input: (await staple.run(["export", id])).stdout });
  const [imported] = await colleague.sessions();
  const [row] = await colleague.rows();

  server.fault = () => undefined;
  expect((await colleague.replay(row.id, "--on", server.url)).code).toBe(0);

  expect(await standing(colleague, imported.id)).toEqual(["pay fixed 1"]);
});

test("a bug report keeps hostile text in code, and its command and curl's run", async ({
  staple,
}) => {
  const hostile = "it's $(echo HOSTILE) `x`\n```\n# HOSTILE ![a](//a.invalid) <b>\x1b[2J";
  const server = await startWorkshop(() => hostile);
  const node = await staple.up(server.url);
  const failed = await call(node, "find", { q: hostile });
  const env = { ...staple.env, PATH: `${dirname(stapleBinary)}:${process.env.PATH}` };
  const lastCall = () => server.received.findLast(({ body }) => body.includes("tools/call"));

  const { stdout: report } = await staple.run(["show", failed.id, "--markdown"]);
  const prose = report
    .replace(/^(`{3,})\w+\n.*?\n\1$/gms, "")
    .replace(/(`+)(?!`).*?[^`]\1(?!`)/g, "");
  expect(prose).toMatch(/Arguments.*Error.*Versions.*To reproduce/s);
  expect(prose).not.toMatch(/HOSTILE|<b>|`/);
  expect(report).not.toContain("\x1b");
  const first = lastCall();
  const line = report.match(/^staple call .*$/m)?.[0];
  await run(["bash"], { input: `${line} --no-check`, env });
  expect(lastCall()).not.toBe(first);
  expect(JSON.parse(`${lastCall()?.body}`).params.arguments).toEqual({ q: hostile });

  const body = toolCall("big", "store", { text: "it's 100% é\\".repeat(16_000) });
  await post(node.mcp_url, body, { "x-empty": "" });
  const { id } = await staple.row({ tool: "store" });
  const original = lastCall();
  const { command } = await read<{ command: string }>(node, `/attempts/${id}/curl`);
  expect((await run(["bash"], { input: command })).code).toBe(0);
  expect(lastCall()).not.toBe(original);
  expect(`${lastCall()?.body}`).toBe(body);
  expect(lastCall()?.request.headers["x-empty"]).toBe("");
});
