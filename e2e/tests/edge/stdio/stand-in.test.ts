// `staple stdio` cannot be told from the command that it stands in for, whatever ails the store.

import { randomBytes } from "node:crypto";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import {
  awkwardBodies,
  databaseFile,
  digest,
  eventsOf,
  expect,
  initialize,
  lockStore,
  messagesGoing,
  migrateStore,
  noteCodes,
  type Program,
  Puppet,
  type Staple,
  shell,
  test,
  toolCall,
  wordsOf,
} from "../rig/index.ts";

function say(standIn: Program, ...messages: string[]): void {
  for (const message of messages) standIn.child.stdin.write(`${message}\n`);
}

test("awkward lines keep their bytes both ways, and in the export", async ({ staple }) => {
  const lines = Object.values(awkwardBodies);
  const input = Buffer.concat(lines.flatMap((line) => [line, Buffer.from("\n")]));
  const standIn = staple.start(["stdio", "--", "cat"]);
  standIn.child.stdin.write(input);
  await staple.row({ tool: "echo", outcome: "pending" });

  standIn.child.stdin.end();

  expect(await standIn.exited).toMatchObject({ code: 0, stderr: "" });
  expect(standIn.stdoutBytes).toEqual(input);
  const events = await eventsOf(staple);
  expect(messagesGoing("to_server", events)).toEqual(lines);
  expect(messagesGoing("to_client", events)).toEqual(lines);
});

test("bytes that are no protocol at all pass too, without waiting for a line", async ({
  staple,
}) => {
  const standIn = staple.start(["stdio", "--", "cat"]);
  const [start, rest] = [Buffer.from("\r\n\n\0half a line"), randomBytes(300_000)];
  standIn.child.stdin.write(start);
  await standIn.printed(/half a line/);

  standIn.child.stdin.end(rest);

  await standIn.exited;
  expect(digest(standIn.stdoutBytes)).toBe(digest(Buffer.concat([start, rest])));
});

test("stderr and the exit code pass, and stdout holds nothing of ours", async ({ staple }) => {
  const script = String.raw`printf 'one\r\n\033[31mtwo' >&2; exit 42`;

  const exit = await staple.run(["stdio", "--", ...shell(script)]);

  expect(exit).toMatchObject({ code: 42, stdout: "", stderr: "one\r\n\x1b[31mtwo" });
});

test("arguments reach the command as they are", async ({ staple }) => {
  const words = ["--help", "--json", "", "two words", "$HOME", "--", "*"];

  const { stdout } = await staple.run(["stdio", "--", ...shell('printf "%s|" "$@"', ...words)]);

  expect(stdout).toBe(`${words.join("|")}|`);
});

test.for(["INT", "TERM", "HUP", "USR2"] as const)(
  "SIG%s is passed on",
  async (name, { staple }) => {
    const script = `trap 'echo caught; exit 9' ${name}; echo ready; while :; do sleep 0.1; done`;
    const standIn = staple.start(["stdio", "--", ...shell(script)]);
    await standIn.printed(/ready/);

    const exit = await standIn.stop(`SIG${name}`);

    expect(exit).toMatchObject({ code: 9, stdout: "ready\ncaught\n" });
  },
);

test.for(["TERM", "KILL"])("a death by SIG%s is passed back", async (name, { staple }) => {
  const standIn = staple.start(["stdio", "--", ...shell(`kill -${name} $$`)]);

  expect(await standIn.exited).toMatchObject({ code: null, signal: `SIG${name}` });
});

test("stray stdout and a crash each get their row", async ({ staple }) => {
  const standIn = staple.start(["stdio", "--", ...new Puppet().command]);
  say(standIn, initialize("claude-code"), toolCall(1, "print", { text: "Server ready!" }));
  await staple.row({ tool: "print" });

  say(standIn, toolCall(2, "crash", { text: "Out of cheese" }));

  expect(await standIn.exited).toMatchObject({ code: 7, stderr: "Out of cheese\n" });
  const [stray, crash] = await staple.rows("--problems");
  expect(noteCodes(stray)).toEqual(["stray_stdout"]);
  expect(crash).toMatchObject({ tool: "crash", client: "Claude Code" });
  expect(wordsOf(crash)).toMatch(/exited with code 7.*Out of cheese/s);
});

const ailments: Record<string, (staple: Staple) => Promise<void> | void> = {
  "not a database": (staple) => writeFileSync(databaseFile(staple), "Not a database. ".repeat(99)),
  "in a folder that cannot be made": (staple) => {
    writeFileSync(join(staple.home, "file"), "");
    staple.env.STAPLE_HOME = join(staple.home, "file/staple");
  },
  locked: async (staple) => {
    await staple.sessions();
    lockStore(staple);
  },
  "from a newer Staple": async (staple) => {
    await staple.sessions();
    migrateStore(staple);
  },
  "set up wrongly": (staple) => {
    Object.assign(staple.env, { STAPLE_BUFFER_MIB: "plenty" });
  },
};

test.for(Object.keys(ailments))(
  "a store that is %s does not stop the server, and the loss is told",
  async (ailment, { staple }) => {
    await ailments[ailment](staple);
    const input = `${toolCall(1, "echo")}\n`;

    const exit = await staple.run(["stdio", "--", ...shell("cat; exit 5")], { input });

    expect(exit).toMatchObject({ code: 5, stdout: input });
    expect(exit.stderr).toContain("not recorded");
  },
);

test("what passed while the store was locked is recorded once it is free", async ({ staple }) => {
  await staple.sessions();
  const unlock = lockStore(staple);
  const standIn = staple.start(["stdio", "--", ...new Puppet().command]);
  say(standIn, toolCall(1, "echo", { text: "Served anyway" }));
  await standIn.printed(/Served anyway/);

  unlock();

  expect(await staple.row({ tool: "echo" })).toMatchObject({ outcome: "ok" });
});

test("a server learns that its client has stopped reading", async ({ staple }) => {
  const script = "trap 'exit 3' PIPE; while :; do echo {}; sleep 0.05; done";
  const standIn = staple.start(["stdio", "--", ...shell(script)]);
  await standIn.printed(/{}/);

  standIn.child.stdout.destroy();

  expect((await standIn.exited).code).toBe(3);
});

test("a server that closes its stdout is seen to, while it runs on", async ({ staple }) => {
  const standIn = staple.start(["stdio", "--", ...shell("echo {}; exec >&-; read -r _")]);

  await expect.poll(() => standIn.child.stdout.readableEnded).toBe(true);

  expect(standIn.child.exitCode).toBeNull();
});
