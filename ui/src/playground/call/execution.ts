// Reads how a call ended, keeping the server's own JSON exact.

import type { Note } from "../../api/model";
import { Json } from "../../payload/json/value";

export interface Execution {
  /** The whole answer of the API, unless it refused the call or the connection was lost. */
  raw?: Json;
  /** There is either a result or an error. */
  result?: Json;
  error?: string;
  code?: string;
  /** The server's own result or error object, beside an error. */
  reply?: Json;
  /** The id of the call's row in the timeline. */
  attempt?: string;
  durationMs?: number;
  notes: Note[];
}

export function readExecution(text: string): Execution {
  const raw = Json.read(text);
  if (!raw) {
    return { error: "The answer is too deeply nested to show here. See its row.", notes: [] };
  }
  const metadata = raw.get("metadata");
  const reply = metadata?.get("reply");
  return {
    raw,
    result: raw.get("result"),
    error: raw.get("error")?.string,
    code: metadata?.get("code")?.string,
    reply: reply?.type === "null" ? undefined : reply,
    attempt: metadata?.get("attempt")?.string,
    durationMs: metadata?.get("duration_ms")?.approximate,
    // Notes are Staple's own, and hold no payload.
    notes: JSON.parse(metadata?.get("notes")?.text ?? "[]"),
  };
}
