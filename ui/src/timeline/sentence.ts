// Finds the parts of a row's sentences that are set as code, and the author that they leave out.

import type { Attempt } from "../api/model";

/** The client that sent a row such as `GET /mcp`, whose sentence does not name the client. */
export function unnamedAuthor({ text, client, origin, direction }: Attempt): string | null {
  const sentByClient = client !== null && direction === "to_server" && origin !== "replay";
  return sentByClient && !text.startsWith(`${client} `) ? client : null;
}

/** The "3 tools" of "Found 3 tools". */
export function outcomeSubject({ method, outcome_text }: Attempt): string | null {
  return (method === "tools/list" && outcome_text?.match(/\d+ tools?$/)?.[0]) || null;
}

/** Takes the last match, since a sentence starts with the client, whose name may contain anything. */
export function splitAtSubject(
  text: string,
  subject: string | null,
): [before: string, subject: string, after: string] {
  const start = subject ? text.lastIndexOf(subject) : -1;
  if (!subject || start < 0) {
    return [text, "", ""];
  }
  return [text.slice(0, start), subject, text.slice(start + subject.length)];
}
