// Reads JSON Lines, the format of Staple's `--json` output and of its exports.

export function parseJsonLines<T>(text: string): T[] {
  return text
    .split("\n")
    .filter((line) => line !== "")
    .map((line) => JSON.parse(line));
}
