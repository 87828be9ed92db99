import { expect, test } from "vitest";
import type { ChatMessage, Conversation } from "../../api/model";
import { apply } from "./events";

const message = (id: string, text: string) => ({ id, text, reasoning: "" }) as ChatMessage;
const held = { id: "c", messages: [message("1", "Hi"), message("2", "Hel")] } as Conversation;

test("a delta extends its own message, and leaves the others untouched", () => {
  const after = apply(held, { type: "delta", message: "2", text: "lo", reasoning: "Hm" });
  expect(after?.messages[1]).toMatchObject({ text: "Hello", reasoning: "Hm" });
  expect(after?.messages[0]).toBe(held.messages[0]);
});

test("a message replaces the one with its id, or else is added", () => {
  const textsAfter = (id: string) =>
    apply(held, { type: "message", message: message(id, "New") })?.messages.map(({ text }) => text);
  expect(textsAfter("1")).toEqual(["New", "Hel"]);
  expect(textsAfter("3")).toEqual(["Hi", "Hel", "New"]);
});

test("a snapshot keeps the messages that it does not change", () => {
  const conversation = { ...held, messages: [message("1", "Hi"), message("2", "Hello")] };
  const after = apply(held, { type: "snapshot", conversation });
  expect(after).toEqual(conversation);
  expect(after?.messages[0]).toBe(held.messages[0]);
});
