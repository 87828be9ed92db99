// Finds the part of a row's sentence that is set as code, and the author that it leaves out.

import type { Attempt } from "../api/model";

/** The client behind a row such as `GET /mcp`, which would else be read as the one above's. */
export function unnamedAuthor({ text, client, origin, direction }: Attempt): string | null {
  const sentByClient = client !== null && direction === "to_server" && origin !== "replay";
  return sentByClient && !text.startsWith(`${client} `) ? client : null;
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
