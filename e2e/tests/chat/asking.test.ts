// A call can wait for the user: to approve it, or to answer its server's questions.

import { type Chat, change, expect, type ToolCall, test, unasked, weatherIn } from "./rig/index.ts";

const decide = (chat: Chat, { id }: ToolCall, approved: boolean) =>
  chat.ask("POST", `${chat.path}/tool-calls/${id}/approval`, { approved });

test("a destructive call waits for approval, and the others do not", async ({
  open,
  model,
  weather,
}) => {
  const chat = await open();
  model.script([{ call: "seed_clouds" }, weatherIn("Oslo")], "Done.");

  const feed = await chat.begin("Make it rain");
  const [harmless, waiting] = [await feed.call("completed"), await feed.call("awaiting_approval")];
  expect(weather.ran).toEqual(["get_weather"]);
  expect((await decide(chat, harmless, true)).status).toBeGreaterThanOrEqual(400);
  expect((await decide(chat, waiting, true)).status).toBe(204);
  await chat.outcome(feed);

  expect(model.last.results[0].text).toBe("Seeded");
  expect((await decide(chat, waiting, true)).status).toBeGreaterThanOrEqual(400);
  expect(weather.ran).toEqual(["get_weather", "seed_clouds"]);
});

test("a tool that says nothing of itself counts as destructive", async ({ open, model, shop }) => {
  const chat = await open("openai", shop.command);
  model.script([{ call: "describe_branch" }], "As you wish.");

  const feed = await chat.begin("Where am I?");
  await decide(chat, await feed.call("awaiting_approval"), false);
  await chat.outcome(feed);

  expect(shop.received("tools/call")).toEqual([]);
});

test("with always, any call waits, and the model hears of a denial", async ({
  open,
  model,
  weather,
}) => {
  const chat = await open("anthropic");
  model.script([weatherIn("Oslo")], "As you wish.");

  const feed = await chat.begin("Is it dry?", { settings: { approval: "always" } });
  await decide(chat, await feed.call("awaiting_approval"), false);
  const { calls } = await chat.outcome(feed);

  expect([calls[0].status, weather.ran]).toEqual(["error", []]);
  expect(model.last.results).toMatchObject([{ failed: true, text: expect.stringMatching(/user/) }]);
});

test("with never, a destructive call runs at once", async ({ open, model, weather }) => {
  const chat = await open();
  model.script([{ call: "seed_clouds" }], "Done.");

  await chat.say("Make it rain", { settings: { approval: "never" } });

  expect(weather.ran).toEqual(["seed_clouds"]);
});

test("approval does not run a tool that was filtered out meanwhile", async ({
  open,
  model,
  weather,
}) => {
  const chat = await open();
  model.script([{ call: "seed_clouds" }], "I could not.");

  const feed = await chat.begin("Make it rain");
  const call = await feed.call("awaiting_approval");
  await change(chat.node, chat.node.mcp_id, { tools_filter: ["radar"] });
  await decide(chat, call, true);

  expect([(await chat.outcome(feed)).calls[0].status, weather.ran]).toEqual(["error", []]);
});

test.for(["2025-11-25", "2026-07-28"])(
  "a %s server's questions are answered in the conversation",
  async (revision, { open, model, shop }) => {
    const chat = await open("openai", shop.command);
    await change(chat.node, chat.node.mcp_id, { revision });
    model.script([{ call: "refund" }], "Refunded.");

    const feed = await chat.begin("I want my money back", unasked);
    for (const [asked, answer] of [
      ["Which item?", "stapler"],
      ["Why?", "it jams"],
    ]) {
      const { id, questions } = await feed.until(({ tool_calls }) =>
        tool_calls.find((call) => call.questions[0]?.params.includes(asked)),
      );
      await chat.must("POST", `${chat.path}/tool-calls/${id}/answers`, {
        question: questions[0].question,
        result: { action: "accept", content: { answer } },
      });
    }
    const { calls } = await chat.outcome(feed);

    expect(calls[0]).toMatchObject({ status: "completed", questions: [] });
    expect(model.last.results[0].text).toBe("Refunded stapler because it jams");
  },
);
