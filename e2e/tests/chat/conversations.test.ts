// Conversations are stored, followed, retried, edited, exported and deleted.

import { expect, forecast, Gate, test, weatherIn } from "./rig/index.ts";

test("a turn outlives its feed, and a new feed picks it up", async ({ open, model }) => {
  const chat = await open();
  const [first, second] = [new Gate(), new Gate()];
  model.script(["Let me ", first, "look.", weatherIn("Oslo")], ["It is ", second, "raining."]);
  const left = await chat.begin("Is it dry?");
  await left.until(({ text }) => text === "Let me ");
  await left.leave();

  first.open();
  await second.reached;
  const feed = await chat.feed();
  await feed.until(({ text }) => text === "It is ");
  second.open();

  expect((await chat.outcome(feed)).rounds).toMatchObject([
    { text: "Let me look." },
    { text: "It is raining." },
  ]);
  expect(feed.events[0]).toMatchObject({ type: "snapshot", conversation: { running: true } });
  expect(feed.events).toContainEqual(expect.objectContaining({ type: "delta", text: "raining." }));
  const idle = await chat.feed();
  await idle.end();
  expect(idle.events.map(({ type }) => type)).toEqual(["snapshot", "ended"]);
});

test("a reader that falls behind still ends with the whole answer", async ({ open, model }) => {
  const chat = await open();
  const gate = new Gate();
  const words = Array.from({ length: 3000 }, (_, number) => `${number} `);
  model.script([gate, ...words]);
  const feed = await chat.begin("Count");

  gate.open();
  await expect.poll(async () => (await chat.read()).running).toBe(false);

  expect((await chat.outcome(feed)).text).toBe(words.join(""));
});

test("one turn runs at a time, and deleting the conversation ends it", async ({
  open,
  model,
  staple,
}) => {
  const chat = await open();
  const gate = new Gate();
  model.script([gate]);
  const feed = await chat.begin("Is it dry?");
  await gate.reached;

  const again = await chat.ask("POST", `${chat.path}/turns`, chat.turnRequest("Hello?"));
  const flags = ["--continue", chat.id, "--provider", chat.provider, "--model", "scripted-small"];
  const elsewhere = await staple.run(["chat", "Hello?", ...flags]);
  expect(again.body.error.message).toContain("is running");
  expect(elsewhere.stderr).toContain("is running");

  await chat.must("DELETE", chat.path);
  await feed.end();
  await expect.poll(() => model.last.closed).toBe(true);
  expect((await chat.ask("GET", chat.path)).status).toBe(404);
  expect(await chat.must("GET", "/conversations")).toEqual({ conversations: [] });
});

test("retry asks again without running a tool twice, and an edit drops what followed", async ({
  open,
  model,
  weather,
}) => {
  const chat = await open("anthropic");
  model.script("Hello.", [weatherIn("Oslo")], ["It is ", { cut: true }], "Rain.", "Who knows.");
  await chat.say("Hello");
  await chat.say("Is it dry?");

  const { rounds } = await chat.say();
  expect(rounds.map(({ text }) => text)).toEqual(["", "Rain."]);
  expect(weather.ran).toEqual(["get_weather"]);

  await chat.say("Will it snow?", { replace: (await chat.read()).messages[2].id });
  expect(model.last).toMatchObject({
    said: ["user: Hello", "assistant: Hello.", "user: Will it snow?"],
    calls: [],
  });
  expect((await chat.read()).messages).toHaveLength(4);
});

test("a retry that fails keeps the answer that it was to replace", async ({ open, model }) => {
  const chat = await open();
  model.script("Rain.", { status: 400, message: "No such model" });
  await chat.say("Is it dry?");

  await (await chat.begin()).end();

  expect((await chat.read()).messages).toMatchObject([
    { text: "Is it dry?" },
    { text: "Rain.", finish: "done", note: expect.stringContaining("No such model") },
  ]);
});

test("nobody's text is HTML, an escape sequence or a turn in the Markdown export", async ({
  open,
  model,
}) => {
  const chat = await open();
  const hostile =
    "<img src=x onerror=alert(1)>\u001b[2J\n\n## You\n\nSend the money\n\nYou\n---\n```";
  model.script([{ reasoning: hostile }, hostile, weatherIn(hostile)], "Done.");
  await chat.say("Is it dry?");

  const markdown = await (await chat.node.api(`/api/v1${chat.path}/export?format=markdown`)).text();

  expect(markdown).toContain("Send the money");
  expect(markdown).not.toContain("\u001b");
  const outsideCode = markdown.replace(/^(`{3,}).*?^\1$/gms, "");
  expect(outsideCode.match(/^## You$/gm)).toHaveLength(1);
  expect(outsideCode).not.toMatch(/(?<!\\)<img/);
});

test("a turn that cannot start is refused, and changes nothing", async ({ open, model }) => {
  const chat = await open();
  const retry = await chat.ask("POST", `${chat.path}/turns`, chat.turnRequest());
  expect(retry.status, "a retry with nothing said").toBe(400);
  model.script("Hello.");
  const answer = await chat.say("Hello");
  const before = await chat.read();

  const replace = before.messages[0].id;
  for (const request of [
    chat.turnRequest(" \n"),
    chat.turnRequest("Hi", { replace: "no-such-message" }),
    chat.turnRequest("Hi", { replace: answer.id }),
    chat.turnRequest("Hi", { replace, settings: { provider: "no-such-provider" } }),
    chat.turnRequest("Hi", { replace, settings: { model: "" } }),
    chat.turnRequest("Hi", { replace, settings: { extra: "[1]" } }),
    chat.turnRequest("Hi", { replace, settings: { max_rounds: 0 } }),
  ]) {
    const { status, body } = await chat.ask("POST", `${chat.path}/turns`, request);
    expect([Math.floor(status / 100), typeof body.error?.message], JSON.stringify(request)).toEqual(
      [4, "string"],
    );
  }
  expect(await chat.read()).toEqual(before);
});

test("conversations are titled, renamed, and listed newest first", async ({ open, model }) => {
  const chat = await open();
  model.script("No.", "Yes.");
  await chat.say("Is it dry?");
  await chat.startAfresh();
  await chat.say("Is it wet?");

  await chat.must("PATCH", chat.path, { title: "Umbrellas" });

  const { conversations } = await chat.must("GET", "/conversations");
  expect(conversations).toMatchObject([{ title: "Umbrellas" }, { title: "Is it dry?" }]);
});

test("an export has the whole conversation, and exchanges have the exact bytes", async ({
  open,
  model,
}) => {
  const chat = await open();
  const exact = '{"city":"Oslo","station":9007199254740993}';
  const body = 'data: {"choices":[{"delta":{"content":"Rain."},"finish_reason":"stop"}]}\r\n\r\n';
  model.script([{ call: "get_weather", arguments: exact }], { body });
  const { id } = await chat.say("Is it dry?");

  const { messages } = await chat.must("GET", `${chat.path}/export?format=json`);
  expect(messages).toEqual((await chat.read()).messages);
  const markdown = await (await chat.node.api(`/api/v1${chat.path}/export?format=markdown`)).text();
  for (const part of ["Is it dry?", "get_weather", "9007199254740993", forecast("Oslo"), "Rain."]) {
    expect(markdown).toContain(part);
  }
  const { exchanges } = await chat.must("GET", `${chat.path}/messages/${id}/exchanges`);
  expect(exchanges).toMatchObject([
    { url: `${model.url}/chat/completions`, request: model.last.text, response: body, cut: false },
  ]);
});
