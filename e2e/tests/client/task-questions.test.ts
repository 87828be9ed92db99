// Over stdio no stream says which call a question belongs to. A task's question names its task.

import { join } from "node:path";
import { e2eFolder, expect, LEGACY, nodeBinary, Playground, said, test } from "./rig/index.ts";

test("a task's question goes to the call that owns the task, not to the newest", async ({
  staple,
}) => {
  const command = [nodeBinary, join(e2eFolder, "servers/interviewer/main.ts")];
  const playground = await Playground.of(staple, command, { revision: LEGACY });
  const older = await playground.attend("interview", { topic: "tea" });
  while ((await older.next("notice")).method !== "notifications/message");
  const newer = await playground.attend("interview", { topic: "coffee" });

  // The older task's question is sent first, so it would be the first to reach the wrong call.
  for (const [call, topic, answer] of [
    [newer, "coffee", "black"],
    [older, "tea", "green"],
  ] as const) {
    const { question, params } = await call.next("question");
    expect(JSON.parse(params).message).toBe(`What of ${topic}?`);
    await call.answer(question, { result: { action: "accept", content: { answer } } });
    expect(said(await call.done())).toBe(`${topic}: ${answer}`);
  }
});
