// Lays JSON text out in indented lines without ever turning it into values. Every token is a slice
// of the source, so big integers, `1.0`, escapes, duplicate keys and key order all survive.

import { createScanner, ScanError, SyntaxKind } from "jsonc-parser";

export type TokenType = "key" | "string" | "number" | "keyword" | "punctuation";

export interface Token {
  type: TokenType;
  text: string;
  /** Where the token starts in the source. */
  offset: number;
}

export interface Line {
  depth: number;
  tokens: Token[];
}

export interface Layout {
  lines: Line[];
  /** How much of the source the lines cover. */
  length: number;
}

export interface LayoutOptions {
  /** Whether the text is known to stop short, so that an unfinished end is no fault. */
  partial: boolean;
  maxLines: number;
}

const MAX_DEPTH = 128;

/** What JSON's grammar allows next. */
type Expected = "value" | "key" | "colon" | "comma";

const SCALARS: Partial<Record<SyntaxKind, TokenType>> = {
  [SyntaxKind.StringLiteral]: "string",
  [SyntaxKind.NumericLiteral]: "number",
  [SyntaxKind.TrueKeyword]: "keyword",
  [SyntaxKind.FalseKeyword]: "keyword",
  [SyntaxKind.NullKeyword]: "keyword",
};

/** Returns null for anything but strict JSON: re-spacing a malformed text would hide its fault. */
export function layOutJson(source: string, { partial, maxLines }: LayoutOptions): Layout | null {
  const scanner = createScanner(source);
  const lines: Line[] = [];
  /** The bracket that closes each open container, outermost first. */
  const closers: string[] = [];
  let expected: Expected = "value";
  let previous = "";

  for (let kind = scanner.scan(); kind !== SyntaxKind.EOF; kind = scanner.scan()) {
    if (kind === SyntaxKind.Trivia || kind === SyntaxKind.LineBreakTrivia) {
      continue;
    }
    const offset = scanner.getTokenOffset();
    const text = source.slice(offset, scanner.getPosition());
    const cutShort = partial && scanner.getPosition() >= source.length;
    const scalar = SCALARS[kind] ?? (cutShort && kind === SyntaxKind.Unknown ? "keyword" : null);
    const afterOpening = previous === "{" || previous === "[";
    let startsLine = afterOpening || previous === "," || previous === "";
    let depth = closers.length;
    let type: TokenType = "punctuation";

    if (scanner.getTokenError() !== ScanError.None && !cutShort) {
      return null;
    } else if (expected === "key" && scalar === "string") {
      type = "key";
      expected = "colon";
    } else if (expected === "colon" && text === ":") {
      expected = "value";
    } else if (expected === "value" && scalar) {
      type = scalar;
      expected = "comma";
    } else if (expected === "value" && (text === "{" || text === "[") && depth < MAX_DEPTH) {
      closers.push(text === "{" ? "}" : "]");
      expected = text === "{" ? "key" : "value";
    } else if (expected === "comma" && text === "," && depth > 0) {
      expected = closers.at(-1) === "}" ? "key" : "value";
    } else if ((expected === "comma" || afterOpening) && text === closers.pop()) {
      depth -= 1;
      startsLine = !afterOpening;
      expected = "comma";
    } else {
      return null;
    }

    if (startsLine) {
      if (lines.length === maxLines) {
        return { lines, length: offset };
      }
      lines.push({ depth, tokens: [] });
    }
    lines.at(-1)?.tokens.push({ type, text, offset });
    previous = text;
  }

  const finished = expected === "comma" && closers.length === 0;
  return finished || (partial && lines.length > 0) ? { lines, length: source.length } : null;
}
