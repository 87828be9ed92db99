// Finds where JSON's tokens end, without turning them into values.

/** In place of an offset, for a token that is malformed or unfinished. */
export const MALFORMED = -1;

const QUOTE = 0x22;
const ZERO = 0x30;
const NINE = 0x39;
const SPACE = 0x20;
/** Bounded, since the engine would run out of stack on megabytes of escapes in one match. */
const STRING_CONTENT = /(?:[ !#-[\]-\uffff]+|\\["\\/bfnrt]|\\u[0-9a-fA-F]{4}){1,1000}/y;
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

export function endOfString(text: string, start: number): number {
  if (text.charCodeAt(start) !== QUOTE) {
    return MALFORMED;
  }
  let at = start + 1;
  while (at !== MALFORMED && text.charCodeAt(at) !== QUOTE) {
    at = endOfMatch(STRING_CONTENT, text, at);
  }
  return at === MALFORMED ? MALFORMED : at + 1;
}

export function endOfScalar(text: string, start: number): number {
  const first = text.charCodeAt(start);
  if (first === QUOTE) {
    return endOfString(text, start);
  }
  // Whole numbers fill the densest payloads, where calling the pattern would be half the work.
  let at = start;
  while (isDigit(text.charCodeAt(at))) {
    at += 1;
  }
  const isWhole = at > start && text[at] === "," && (first !== ZERO || at === start + 1);
  return isWhole ? at : endOfMatch(LITERAL, text, start);
}

function isDigit(code: number): boolean {
  return code >= ZERO && code <= NINE;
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
