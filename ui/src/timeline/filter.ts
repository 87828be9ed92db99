// Decides which attempts a filter lists.

import type { Attempt } from "../api/model";

export type Filter = "all" | "problems";

/** A supporting row, such as a replay's handshake, is worth a line only when it went wrong. */
export function isListed(attempt: Attempt, filter: Filter): boolean {
  return attempt.problem || (filter === "all" && !attempt.supporting);
}
