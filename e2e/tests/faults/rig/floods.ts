// Messages of an exact size, and bodies too large to keep, which are only poured and counted.

import { once } from "node:events";
import * as http from "node:http";
import type { Writable } from "node:stream";
import { onTestFinished } from "vitest";
import { toolCall, toolResult, waitFor } from "../../edge/rig/index.ts";
import { MIB } from "./capped.ts";

const padded = (bytes: number, message: (padding: string) => string) =>
  message("a".repeat(bytes - message("").length));

export const callOfSize = (bytes: number, id = 1) =>
  padded(bytes, (data) => toolCall(id, "upload", { data }));

export const resultOfSize = (bytes: number) => padded(bytes, (text) => toolResult(1, text));

const CHUNK = Buffer.alloc(MIB, "a");

/** Writes to a stream as fast as it is read, until it is stopped or has written `most` bytes. */
export class Flood {
  bytes = 0;
  readonly done: Promise<void>;
  #most: number;

  constructor(stream: Writable, most: number) {
    this.#most = most;
    this.done = this.#pour(stream);
  }

  stop(): Promise<void> {
    this.#most = 0;
    return this.done;
  }

  async #pour(stream: Writable): Promise<void> {
    while (this.bytes < this.#most && !stream.destroyed) {
      this.bytes += CHUNK.length;
      await new Promise((resolve) => stream.write(CHUNK, resolve));
    }
  }
}

/** Gives `count` once it has stood still while `meanwhile` ran several times. */
export async function whenStalled(count: () => number, meanwhile: () => unknown): Promise<number> {
  let [last, unchanged] = [0, 0];
  return waitFor("a flood to stall", async () => {
    await meanwhile();
    const now = count();
    [last, unchanged] = [now, now === last ? unchanged + 1 : 0];
    return now > 0 && unchanged >= 5 && now;
  });
}

/** Starts a POST on a connection of its own, and leaves its body to the caller. */
export function openPost(url: string, headers: http.OutgoingHttpHeaders = {}): http.ClientRequest {
  const usual = {
    accept: "application/json, text/event-stream",
    "content-type": "application/json",
  };
  const request = http.request(url, {
    method: "POST",
    agent: false,
    headers: { ...usual, ...headers },
  });
  // Whoever reads the response learns of a broken connection there.
  request.on("error", () => {});
  onTestFinished(() => void request.destroy());
  return request;
}

/** The response to a call, of which nothing is read yet. */
export async function unreadResponse(
  url: string,
  call: string,
  headers?: http.OutgoingHttpHeaders,
): Promise<http.IncomingMessage> {
  const [response] = await once(openPost(url, headers).end(call), "response");
  return response;
}

export async function countBytes(stream: AsyncIterable<Buffer>): Promise<number> {
  let bytes = 0;
  for await (const chunk of stream) bytes += chunk.length;
  return bytes;
}
