// Reads server-sent events from a response body, since EventSource cannot send a bearer token.

import { createParser } from "eventsource-parser";

/**
 * Yields the data of each event. A keep-alive comment yields nothing, but every chunk is reported
 * to `onActivity`, so that the caller can tell a quiet stream from a dead one.
 */
export async function* readEvents(
  body: ReadableStream<Uint8Array>,
  onActivity: () => void,
): AsyncGenerator<string> {
  const reader = body.getReader();
  const decoder = new TextDecoder();
  const events: string[] = [];
  const parser = createParser({ onEvent: ({ data }) => events.push(data) });
  try {
    for (let chunk = await reader.read(); !chunk.done; chunk = await reader.read()) {
      onActivity();
      parser.feed(decoder.decode(chunk.value, { stream: true }));
      yield* events.splice(0);
    }
  } finally {
    // Cancelling a stream that has already failed rejects with that same failure.
    await reader.cancel().catch(() => {});
  }
}
