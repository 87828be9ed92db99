// The probe changes nothing and leaves nothing behind, and its rows keep out of the user's way.

import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { shell } from "../edge/rig/index.ts";
import {
  type Command,
  connect,
  expect,
  faultyCommand,
  isRunning,
  listenFaulty,
  probe,
  probing,
  problems,
  rerun,
  temporaryFolder,
  test,
  waitFor,
} from "./rig/index.ts";

/** Has each process of a command write down its id. */
function watched(command: Command): { command: Command; started(): number[] } {
  const file = join(temporaryFolder(), "pids");
  writeFileSync(file, "");
  return {
    command: shell('echo $$ >> "$1"; shift; exec "$@"', file, ...command),
    started: () => readFileSync(file, "utf8").split("\n").filter(Boolean).map(Number),
  };
}

test.for(["http", "sse", "stdio"] as const)(
  "it calls no tool over %s",
  async (transport, { staple, shop }) => {
    await probe(staple, transport === "stdio" ? shop.command : (await shop.listen(transport)).url);

    const bodies = shop.received().map(({ body }) => body);
    expect(bodies.filter((body) => body.includes("tools/list"))).not.toEqual([]);
    expect(bodies.filter((body) => body.includes("tools/call"))).toEqual([]);
  },
);

test.for(["http", "sse"] as const)(
  "it ends each MCP session that it opened over %s",
  async (transport, { staple }) => {
    const server = await listenFaulty({ transport });
    const node = await staple.up(server.url);

    await rerun(node);

    const hellos = server.received.filter(({ message }) => message?.method === "initialize");
    expect(hellos.length).toBeGreaterThan(3);
    await expect.poll(() => server.sessions.size).toBe(0);
  },
);

test("it ends its MCP session on Ctrl-C", async ({ staple }) => {
  const server = await listenFaulty({ fault: "promptsHang" });
  const program = staple.start(probing(server.url));
  await waitFor("the request that hangs", () =>
    server.received.some(({ message }) => message?.method === "prompts/list"),
  );
  expect(server.sessions.size).toBe(1);

  const { code } = await program.stop("SIGINT");

  expect(server.sessions.size).toBe(0);
  expect(code).not.toBe(0);
});

test("it leaves no child behind, not even one that ignores the end of its stdin", async ({
  staple,
}) => {
  const { command, started } = watched(faultyCommand({ fault: "outlivesStdin", eras: "modern" }));

  await probe(staple, command);

  expect(started().length).toBeGreaterThan(1);
  expect(started().filter(isRunning)).toEqual([]);
});

test("a node that goes on running keeps none of the probe's children", async ({ staple }) => {
  const { command, started } = watched(faultyCommand());
  const node = await staple.up(command);
  const nodesOwn = started();

  await rerun(node);

  const probes = started().filter((pid) => !nodesOwn.includes(pid));
  expect(probes.length).toBeGreaterThan(1);
  await expect.poll(() => probes.filter(isRunning)).toEqual([]);
});

test.for(["SIGINT", "SIGTERM"] as const)("it ends its child on %s", async (signal, { staple }) => {
  const { command, started } = watched(["sleep", "120"]);
  const program = staple.start(probing(command));
  await waitFor("a child", () => started().length > 0);

  await program.stop(signal);

  expect(started().filter(isRunning)).toEqual([]);
});

test("its rows are hidden until asked for, and are no problems and no client's", async ({
  staple,
}) => {
  const server = await listenFaulty({ fault: "noPing" });
  const node = await staple.up(server.url);
  await rerun(node);
  await (await connect(node.mcp_url)).listTools();
  await staple.row({ method: "tools/list", client: "my-client" });

  const { clients } = await (await node.api(`/api/v1/sessions/${node.session}/clients`)).json();
  await node.stop();

  expect(clients).toHaveLength(1);
  expect(JSON.stringify(clients)).not.toContain("probe");
  const [shown, all] = [await staple.rows(), await staple.rows("--all")];
  expect(new Set(shown.map(({ origin }) => origin))).toEqual(new Set(["agent"]));
  const pings = all.filter(({ method }) => method === "ping");
  expect(new Set(pings.map(({ origin }) => origin))).toEqual(new Set(["probe"]));
  expect(problems(shown)).toEqual([]);
  expect(await staple.rows("--all", "--problems")).toEqual([]);
  expect(await staple.sessions()).toMatchObject([{ problems: 0 }]);
});

test.for([
  ["http", "noPing", '"ping"'],
  ["http", "dottedName", "books.find"],
  ["http", "getGets404", "404"],
  ["sse", "noPing", '"ping"'],
  ["stdio", "dottedName", "books.find"],
  ["stdio", "banner", "[dotenv]"],
] as const)("over %s the evidence of %s shows the fault", async (row, { staple }) => {
  const [transport, fault, shown] = row;
  const target =
    transport === "stdio"
      ? faultyCommand({ fault, eras: "modern" })
      : (await listenFaulty({ transport, fault })).url;

  const ignored = ["--ignore", "http_sse_only", "--ignore", "modern_only"];

  const [{ evidence }] = (await probe(staple, target, ignored)).findings;

  const details = await Promise.all(evidence.map((id) => staple.show(id)));
  expect(details.map(({ attempt }) => attempt.origin)).toEqual(evidence.map(() => "probe"));
  expect((await staple.run(["show", evidence[0]])).stdout).toContain(shown);
});
