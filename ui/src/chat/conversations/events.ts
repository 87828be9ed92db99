// Applies a feed's events to a conversation. What an event leaves alone keeps its identity, and so
// is not drawn again.

import { replaceEqualDeep } from "@tanstack/react-query";
import type { ChatEvent, ChatMessage, Conversation } from "../../api/model";

export function apply(held: Conversation | undefined, event: ChatEvent): Conversation | undefined {
  switch (event.type) {
    case "snapshot":
      return replaceEqualDeep(held, event.conversation);
    case "message":
      return held && { ...held, messages: put(held.messages, event.message) };
    case "delta": {
      const extend = (message: ChatMessage) => ({
        ...message,
        text: message.text + event.text,
        reasoning: message.reasoning + event.reasoning,
      });
      const messages = held?.messages.map((each) =>
        each.id === event.message ? extend(each) : each,
      );
      return held && messages && { ...held, messages };
    }
    case "ended":
      return held && { ...held, running: false };
  }
}

function put(messages: ChatMessage[], message: ChatMessage): ChatMessage[] {
  const index = messages.findIndex(({ id }) => id === message.id);
  return index < 0
    ? [...messages, message]
    : messages.with(index, replaceEqualDeep(messages[index], message));
}
