// Finds the part of a row's sentence that is set as code.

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
