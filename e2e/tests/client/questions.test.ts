// How `staple call` answers a server's questions, and sees its tasks through.

import {
  call,
  callForJson,
  everythingCommand,
  expect,
  LEGACY,
  MODERN,
  on,
  onTerminal,
  Program,
  type Staple,
  said,
  stapleBinary,
  startEverything,
  type Target,
  test,
} from "./rig/index.ts";

function callOnTerminal(staple: Staple, target: Target, ...args: string[]) {
  const command = onTerminal([stapleBinary, "call", ...args, ...on(target)]);
  const program = new Program(command, { env: { ...staple.env, NO_COLOR: "1" } });
  async function type(prompt: RegExp, keys: string) {
    await program.printed(prompt);
    program.child.stdin.write(keys);
  }
  return { program, type };
}

test("a form is filled from --answer and its defaults, or else cancelled", async ({ staple }) => {
  const { url } = await startEverything();
  const ask = (...flags: string[]) => call(staple, url, "trigger-elicitation-request", ...flags);

  const answered = await ask("--answer", "name=007", "--answer", "check=true");
  expect(JSON.parse(answered.stdout.split("Raw result:")[1])).toMatchObject({
    action: "accept",
    content: { name: "007", check: true, integer: 42, untitledMultipleSelectEnum: ["Guitar"] },
  });

  const unattended = await ask();
  expect(unattended.stdout).toContain('"action": "cancel"');
  expect(unattended.stderr).toContain("--answer");

  const mistyped = await ask("--answer", "name=x", "--answer", "integer=many");
  expect(mistyped.stdout).toContain('"action": "cancel"');
  expect(mistyped.stderr).toMatch(/integer.*many|many.*integer/);

  expect((await ask("--answer", "nme=x")).stderr).toContain('requires "name"');
});

test("a URL is shown, and --accept says yes to one that is on the web", async ({ staple }) => {
  const { url } = await startEverything();
  const ask = (address: string) =>
    call(staple, url, "trigger-url-elicitation", `url=${address}`, "--accept");

  const { stdout, stderr } = await ask("http://127.0.0.1/pay");

  expect(stderr).toContain("visit http://127.0.0.1/pay");
  expect(stdout).toContain('"action": "accept"');
  expect((await ask("javascript:alert(1)")).stdout).toMatch(/"action": "(cancel|decline)"/);
});

test.for([LEGACY, MODERN])(
  "%s: a terminal is asked each question in turn",
  async (revision, { staple, shop }) => {
    const { program, type } = callOnTerminal(
      staple,
      shop.command,
      "refund",
      "--revision",
      revision,
    );

    await type(/Which item\?\s+answer: /, "stapler\n");
    await type(/Why\?\s+answer: /, "it jams\n");

    expect(await program.exited).toMatchObject({
      code: 0,
      stdout: expect.stringContaining("Refunded stapler because it jams"),
    });
  },
);

test("Ctrl-C at a question ends the command, without waiting for a line", async ({
  staple,
  shop,
}) => {
  const { program, type } = callOnTerminal(staple, shop.command, "refund");

  await type(/answer: /, "\x03");

  expect((await program.exited).code).toBe(1);
});

test("a terminal sees progress, and stands in for a model", async ({ staple }) => {
  const { url } = await startEverything();
  const slow = callOnTerminal(
    staple,
    url,
    "trigger-long-running-operation",
    "duration=0.1",
    "steps=2",
  );
  expect((await slow.program.exited).stdout).toMatch(/… 1 of 2\s+… 2 of 2\s+Long running/);

  const { program, type } = callOnTerminal(
    staple,
    url,
    "trigger-sampling-request",
    "prompt=Hello?",
  );
  await type(/Hello\?[\s\S]*Your reply: /, "Good day\n");

  expect((await program.exited).stdout).toContain('"text": "Good day"');
});

test("a 2025-11-25 task is followed through its question to its result", async ({ staple }) => {
  const args = ["topic=python", "ambiguous=true", "--answer", "interpretation=snake"];

  const execution = await callForJson(
    staple,
    everythingCommand,
    "simulate-research-query",
    ...args,
  );

  expect(said(execution)).toContain("Research Report: python (snake)");
  expect((await staple.show(execution.metadata.attempt)).attempt.outcome).toBe("ok");
});

test("so is a 2026-07-28 task", async ({ staple, shop }) => {
  const execution = await callForJson(staple, (await shop.listen()).url, "count_stock");

  expect(said(execution)).toBe("Counted 3 products");
  expect((await staple.show(execution.metadata.attempt)).attempt.outcome).toBe("ok");
});
