// Picks out of rows and their details what tests compare.

import type { Detail, Half, Row } from "./output.ts";

/** The JSON-RPC message in a half. */
export function messageIn(half: Half | null) {
  return JSON.parse(half?.body ?? "null");
}

/** The `params` of each message with this method that passed while an attempt was open. */
export function paramsBetween({ between }: Detail, method: string) {
  return between
    .filter(({ body }) => body?.startsWith("{"))
    .map(messageIn)
    .filter((message) => message.method === method)
    .map((message) => message.params);
}

/** The text of the tool result that ended an attempt, be it inside a finished task. */
export function replyText({ came_back }: Detail): string {
  const { result } = messageIn(came_back);
  return (result.result ?? result).content[0].text;
}

export function problems(rows: Row[]): Row[] {
  return rows.filter((row) => row.outcome === "failed");
}

export function nothingPending(rows: Row[]): boolean {
  return rows.every((row) => row.outcome !== "pending");
}
