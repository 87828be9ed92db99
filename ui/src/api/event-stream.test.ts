import { expect, test, vi } from "vitest";
import { readEvents } from "./event-stream";

const encode = (text: string) => new TextEncoder().encode(text);

async function eventsOf(chunks: Uint8Array[], onActivity = () => {}): Promise<string[]> {
  const events: string[] = [];
  for await (const data of readEvents(ReadableStream.from(chunks), onActivity)) {
    events.push(data);
  }
  return events;
}

test("events are the same wherever the stream is split", async () => {
  const bytes = encode(": hello\n\ndata: café\n\nid: 1\r\ndata:two\r\ndata:  lines\r\n\r\n");
  for (let split = 0; split <= bytes.length; split++) {
    const events = await eventsOf([bytes.slice(0, split), bytes.slice(split)]);
    expect(events).toEqual(["café", "two\n lines"]);
  }
});

test("an event that the connection cut off is not delivered", async () => {
  expect(await eventsOf([encode('data: 1\n\ndata: {"cur')])).toEqual(["1"]);
});

test("a keep-alive counts as activity", async () => {
  const onActivity = vi.fn();
  expect(await eventsOf([encode(":\n\n")], onActivity)).toEqual([]);
  expect(onActivity).toHaveBeenCalledOnce();
});

test("leaving early closes the connection", async () => {
  const cancel = vi.fn();
  const body = new ReadableStream({ start: (s) => s.enqueue(encode("data: 1\n\n")), cancel });
  const events = readEvents(body, () => {});
  await events.next();
  await events.return(undefined);
  expect(cancel).toHaveBeenCalledOnce();
});
