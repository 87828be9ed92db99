// Reads server-sent events from a response body, since EventSource cannot send a bearer token.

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
  let unfinished = "";
  let data: string[] = [];
  try {
    for (let chunk = await reader.read(); !chunk.done; chunk = await reader.read()) {
      onActivity();
      const lines = (unfinished + decoder.decode(chunk.value, { stream: true })).split(/\r?\n/);
      unfinished = lines.pop() ?? "";
      for (const line of lines) {
        if (line.startsWith("data:")) {
          data.push(line.replace(/^data: ?/, ""));
        } else if (line === "" && data.length > 0) {
          yield data.join("\n");
          data = [];
        }
      }
    }
  } finally {
    // Cancelling a stream that has already failed rejects with that same failure.
    await reader.cancel().catch(() => {});
  }
}
