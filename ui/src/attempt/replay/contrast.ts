// Finds the stretch in which two texts differ, so that one changed word in a paragraph stands out.

/** A text in three parts, of which only the middle one is not shared. */
type Contrasted = [start: string, changed: string, end: string];

/** Words and numbers stay whole: 12 becoming 13 is not a 2 becoming a 3. */
const WORDS = /[\p{L}\p{N}]+|./gsu;

export function contrast(text: string, other: string): Contrasted {
  const words = text.match(WORDS) ?? [];
  const others = other.match(WORDS) ?? [];
  const shortest = Math.min(words.length, others.length);
  let head = 0;
  while (head < shortest && words[head] === others[head]) {
    head += 1;
  }
  let tail = 0;
  while (head + tail < shortest && words.at(-1 - tail) === others.at(-1 - tail)) {
    tail += 1;
  }
  const join = (from: number, to?: number) => words.slice(from, to).join("");
  return [join(0, head), join(head, words.length - tail), join(words.length - tail)];
}
