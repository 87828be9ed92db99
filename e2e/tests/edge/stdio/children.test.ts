// What a child inherits from Staple, and that neither it nor its own children outlive Staple.

import {
  type Command,
  expect,
  initialize,
  legacyCaller,
  Puppet,
  post,
  run,
  shell,
  temporaryFolder,
  test,
  textOf,
  toolCall,
  wordsOf,
} from "../rig/index.ts";

const signals = ["SIGINT", "SIGTERM", "SIGHUP", "SIGKILL"] as const;

/** Those of the processes that still run. One that nobody has reaped yet does not. */
async function survivors(pids: string): Promise<string[]> {
  const { stdout } = await run(["ps", "-o", "stat=,pid=", "-p", pids.replaceAll(" ", ",")]);
  return stdout.split("\n").filter((line) => /^\s*[^Z\s]/.test(line));
}

/** Behind a start script, which dies of any signal and leaves the command running. */
function wrapped(command: Command): Command {
  return shell('exec 3<&0; "$@" <&3 & wait $!', ...command);
}

test.for(signals)("nothing outlives `staple up` after %s", async (signal, { staple }) => {
  const node = await staple.up(wrapped(new Puppet().command));
  const pids = await textOf((await legacyCaller(node.mcp_url))("dig_in"));
  expect(await survivors(pids)).toHaveLength(2);

  await node.stop(signal);

  await expect.poll(() => survivors(pids)).toEqual([]);
});

test.for(signals)("nothing outlives `staple stdio` after %s", async (signal, { staple }) => {
  const standIn = staple.start(["stdio", "--", ...wrapped(new Puppet().command)]);
  standIn.child.stdin.write(`${toolCall(1, "dig_in")}\n`);
  const [, pids] = await standIn.printed(/"text":"(\d+ \d+)"/);
  expect(await survivors(pids)).toHaveLength(2);

  standIn.child.kill(signal);

  await expect.poll(() => survivors(pids)).toEqual([]);
});

test("a child that crashes takes its own children with it", async ({ staple }) => {
  const call = await legacyCaller((await staple.up(new Puppet().command)).mcp_url);
  const pids = await textOf(call("dig_in"));

  await call("crash", { text: "Goodbye" }).ended;

  await expect.poll(() => survivors(pids)).toEqual([]);
});

test("a call that a stop cuts short is put down to Staple, not to the server", async ({
  staple,
}) => {
  const puppet = new Puppet();
  const node = await staple.up(puppet.command);
  (await legacyCaller(node.mcp_url))("hold", { text: "Never" });
  await puppet.receives("hold");

  await node.stop("SIGINT");

  expect(await staple.row({ tool: "hold" })).toMatchObject({ notes: [{ blame: "staple" }] });
});

const report = shell('echo "$(pwd) $INHERITED $GIVEN [$(env | grep -c staples-own)]" >&2; exit 1');
const env = {
  INHERITED: "old",
  STAPLE_TOKEN: "staples-own-token",
  STAPLE_AGENT_TOKEN: "staples-own-agent-token",
  STAPLE_RELAY_TOKEN: "staples-own-relay-token",
  STAPLE_SECRET_KEY: "staples-own-key-which-is-quite-long-enough",
};

test("under `staple stdio` a child has --cwd, --env and all but our secrets", async ({
  staple,
}) => {
  const folder = temporaryFolder();
  const flags = ["--cwd", folder, "--env", "GIVEN=a=b"];

  const { stderr } = await staple.run(["stdio", ...flags, "--", ...report], { env });

  expect(stderr).toBe(`${folder} old a=b [0]\n`);
});

test("under `staple up` a child has the same", async ({ staple }) => {
  const folder = temporaryFolder();
  const node = await staple.up(report, ["--cwd", folder, "--env", "GIVEN=a=b"], { env });

  const authorization = `Bearer ${env.STAPLE_AGENT_TOKEN}`;
  await post(node.mcp_url, initialize("my-client"), { authorization });

  expect(wordsOf(await staple.row({ method: "initialize" }))).toContain(`${folder} old a=b [0]`);
});
