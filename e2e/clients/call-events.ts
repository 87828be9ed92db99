// Reads the events that Staple's API streams while a call runs.

export type CallEvent =
  | { type: "started"; call: string }
  | { type: "notice"; method: string; params: string }
  | { type: "question"; question: string; method: string; params: string }
  | { type: "withdrawn"; question: string }
  | { type: "done"; execution: string };

export async function* callEvents(response: Response): AsyncGenerator<CallEvent> {
  if (!response.ok || !response.body) throw new Error(`No stream: ${await response.text()}`);
  let unfinished = "";
  for await (const chunk of response.body.pipeThrough(new TextDecoderStream())) {
    const lines = (unfinished + chunk).split("\n");
    unfinished = lines.pop() ?? "";
    for (const line of lines) {
      if (line.startsWith("data:")) yield JSON.parse(line.slice("data:".length));
    }
  }
}
