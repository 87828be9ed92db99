// Finds where JSON's tokens end, without turning them into values.

/** In place of an offset, for a token that is malformed or unfinished. */
export const MALFORMED = -1;

const QUOTE = 0x22;
const BACKSLASH = 0x5c;
const SPACE = 0x20;
const ESCAPE = /\\(?:["\\/bfnrt]|u[0-9a-fA-F]{4})/y;
const LITERAL = /-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][+-]?\d+)?|true|false|null/y;

export function skipSpace(text: string, start: number): number {
  let at = start;
  while (at < text.length && isSpace(text.charCodeAt(at))) {
    at += 1;
  }
  return at;
}

function isSpace(code: number): boolean {
  return code === SPACE || code === 0x0a || code === 0x0d || code === 0x09;
}

/** A loop, since a pattern for the whole string would run out of stack on megabytes of escapes. */
export function endOfString(text: string, start: number): number {
  if (text.charCodeAt(start) !== QUOTE) {
    return MALFORMED;
  }
  let at = start + 1;
  while (at !== MALFORMED && at < text.length) {
    const code = text.charCodeAt(at);
    if (code === QUOTE) {
      return at + 1;
    }
    if (code < SPACE) {
      break;
    }
    at = code === BACKSLASH ? endOfMatch(ESCAPE, text, at) : at + 1;
  }
  return MALFORMED;
}

export function endOfScalar(text: string, start: number): number {
  return text.charCodeAt(start) === QUOTE
    ? endOfString(text, start)
    : endOfMatch(LITERAL, text, start);
}

function endOfMatch(pattern: RegExp, text: string, start: number): number {
  pattern.lastIndex = start;
  return pattern.test(text) ? pattern.lastIndex : MALFORMED;
}

/** The text that a string token stands for. One that was cut short keeps its escapes. */
export function decodeString(token: string): string {
  try {
    // A lone string is the one thing that JSON.parse reads without loss.
    return JSON.parse(token);
  } catch {
    return token.slice(1);
  }
}
