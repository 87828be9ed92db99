// Decides which values a filter keeps: each match, the trail down to it, and all that lies under
// a matched key.

import { type JsonDocument, NO_NODE, type Node } from "../json/document";
import type { Work } from "../work";

export interface Filtered {
  document: JsonDocument;
  /** Finds the query in a token. The pattern has no state, and its one group is the whole match. */
  pattern: RegExp;
  matches: number;
  hidden: number;
  keeps(node: Node): boolean;
  /** Whether there is a match somewhere inside the node. */
  isTrail(node: Node): boolean;
  keyMatches(node: Node): boolean;
}

const KEPT = 1;
const TRAIL = 2;
const KEY_MATCHES = 4;
const NODES_PER_STEP = 2048;

export function* filter(document: JsonDocument, query: string): Work<Filtered> {
  const whole = sourceFor(query);
  const inToken = new RegExp(whole, "i");
  const member = memberIn(query);
  const marks = new Uint8Array(document.length);
  const has = (node: Node, mark: number) => ((marks[node] ?? 0) & mark) !== 0;
  let matches = 0;
  let hidden = document.length;
  let endOfKeptSubtree = 0;

  function keep(node: Node, mark: number) {
    hidden -= has(node, KEPT) ? 0 : 1;
    marks[node] = (marks[node] ?? 0) | KEPT | mark;
  }

  for (let node = 0; node < document.length; node++) {
    if (node % NODES_PER_STEP === 0) {
      yield;
    }
    const key = document.key(node);
    const memberMatches =
      key !== null && member?.key.test(key) === true && member.value.test(document.text(node));
    const keyMatches = memberMatches || (key !== null && inToken.test(key));
    const isLeaf = document.after(node) === node + 1;
    if (keyMatches) {
      endOfKeptSubtree = Math.max(endOfKeptSubtree, document.after(node));
    }
    if (keyMatches || (isLeaf && inToken.test(document.text(node)))) {
      matches += 1;
      keep(node, keyMatches ? KEY_MATCHES : 0);
      let above = document.parent(node);
      for (; above !== NO_NODE && !has(above, TRAIL); above = document.parent(above)) {
        keep(above, TRAIL);
      }
    } else if (node < endOfKeptSubtree) {
      keep(node, 0);
    }
  }

  return {
    document,
    pattern: new RegExp(`(${[whole, ...(member?.parts ?? [])].join("|")})`, "i"),
    matches,
    hidden,
    keeps: (node) => has(node, KEPT),
    isTrail: (node) => has(node, TRAIL),
    keyMatches: (node) => has(node, KEY_MATCHES),
  };
}

/** Reads a query such as `"q": "boom"` as the end of a key and the start of its value. */
function memberIn(query: string): { key: RegExp; value: RegExp; parts: string[] } | null {
  const [, keyText, valueText = ""] = query.match(/^\s*(.*?")\s*:\s*(.*?),?\s*$/) ?? [];
  if (keyText === undefined) {
    return null;
  }
  const key = sourceFor(keyText);
  const value = sourceFor(valueText);
  return {
    key: new RegExp(`${key}$`, "i"),
    value: new RegExp(`^${value}`, "i"),
    parts: value === "" ? [`${key}$`] : [`${key}$`, `^${value}`],
  };
}

/** A pattern that finds each character however JSON spells it: `é` finds `\u00e9` too. */
function sourceFor(query: string): string {
  const letters = Array.from(query, (letter) => {
    const cases = new Set([letter, letter.toLowerCase(), letter.toUpperCase()]);
    const shortEscape = /["\\/]/.test(letter) ? [`\\${letter}`] : [];
    const spellings = [...shortEscape, letter, ...Array.from(cases, unicodeEscape)];
    return `(?:${spellings.map(literally).join("|")})`;
  });
  return letters.join("");
}

function unicodeEscape(letter: string): string {
  return letter.replace(/./gs, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`);
}

function literally(text: string): string {
  return text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
}
