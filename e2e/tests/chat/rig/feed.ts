// Reads a conversation's feed as a page does, building the messages up from its events.

import { callEvents } from "../../../clients/call-events.ts";
import type { ChatEvent, Message, ToolCall } from "./shapes.ts";

export const chatEvents = (response: Response) =>
  callEvents(response) as AsyncGenerator<unknown> as AsyncGenerator<ChatEvent>;

export class Feed {
  /** The events read so far, and the messages that they add up to. */
  readonly events: ChatEvent[] = [];
  messages: Message[] = [];
  readonly #stream: AsyncGenerator<ChatEvent>;

  constructor(response: Response) {
    this.#stream = chatEvents(response);
  }

  /** Reads on until `look` finds something in the last message. */
  async until<T>(look: (last: Message) => T | false | null | undefined): Promise<T> {
    do {
      const last = this.messages.at(-1);
      const found = last && look(last);
      if (found) return found;
    } while (await this.#read());
    throw new Error(`The turn ended before ${look}: ${JSON.stringify(this.messages)}`);
  }

  /** Reads on until a tool call has this status. */
  call(status: ToolCall["status"]): Promise<ToolCall> {
    return this.until(({ tool_calls }) => tool_calls.find((call) => call.status === status));
  }

  async end(): Promise<Message[]> {
    while (await this.#read());
    return this.messages;
  }

  async leave(): Promise<void> {
    await this.#stream.return(undefined);
  }

  async #read(): Promise<boolean> {
    const { done, value: event } = await this.#stream.next();
    if (done) throw new Error("The feed closed without its last event");
    this.events.push(structuredClone(event));
    if (event.type === "snapshot") this.messages = event.conversation.messages;
    if (event.type === "message") {
      const known = this.messages.findIndex(({ id }) => id === event.message.id);
      this.messages[known < 0 ? this.messages.length : known] = event.message;
    }
    if (event.type === "delta") {
      const message = this.messages.find(({ id }) => id === event.message);
      if (!message) throw new Error(`A delta came before its message: ${event.message}`);
      message.text += event.text;
      message.reasoning += event.reasoning;
    }
    return event.type !== "ended";
  }
}
