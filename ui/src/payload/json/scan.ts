// Reads strict JSON into a document, or says where it stops being JSON.

import type { Work } from "../work";
import { JsonDocument, MAX_DEPTH, NO_KEY, NO_NODE, type Node } from "./document";
import { decodeString, endOfScalar, endOfString, MALFORMED, skipSpace } from "./tokens";

export interface Fault {
  offset: number;
  /** What should have been there, such as "a colon". */
  expected: string;
}

type Scan = { document: JsonDocument; fault: null } | { document: null; fault: Fault };

const NODES_PER_STEP = 2048;
const HOLDS_JSON = /"(?: |\\[nrt]){0,64}[[{]/y;

/** `cut` says that the text is only the start of a message: all that can be read of it is kept. */
export function* scan(text: string, cut = false): Work<Scan> {
  const document = new JsonDocument(text.length);
  const fault = yield* scanSource(document, text, NO_NODE, 0);
  if (fault === null) {
    return { document, fault };
  }
  if (!cut || document.length < 2) {
    return { document: null, fault };
  }
  document.closeAll(text.length);
  return { document, fault: null };
}

/** Adds the values of `text` under `host`, the string that it came out of, if any. */
function* scanSource(
  document: JsonDocument,
  text: string,
  host: Node,
  hostDepth: number,
): Work<Fault | null> {
  const source = document.sources.push(text) - 1;
  /** The bracket that closes each open container, outermost first. */
  const closers: string[] = [];
  let parent = host;
  let position = 0;
  let at = skipSpace(text, 0);

  for (let count = 1; ; count++) {
    if (count % NODES_PER_STEP === 0) {
      yield;
    }

    let key = NO_KEY;
    if (closers.at(-1) === "}") {
      key = at;
      const end = endOfString(text, key);
      if (end === MALFORMED) {
        return { offset: key, expected: "a key in double quotes" };
      }
      at = skipSpace(text, end);
      if (text[at] !== ":") {
        return { offset: at, expected: "a colon" };
      }
      at = skipSpace(text, at + 1);
    }

    const start = at;
    const first = text[start];
    const depth = hostDepth + closers.length;
    if (first === undefined) {
      return { offset: start, expected: "a value" };
    }
    let node = document.add(source, key, start, parent, position);
    if (first === "{" || first === "[") {
      if (depth >= MAX_DEPTH) {
        return { offset: start, expected: `at most ${MAX_DEPTH} levels of nesting` };
      }
      const closer = first === "{" ? "}" : "]";
      at = skipSpace(text, start + 1);
      if (text[at] !== closer) {
        closers.push(closer);
        parent = node;
        position = 0;
        continue;
      }
      at += 1;
    } else {
      at = endOfScalar(text, start);
      if (at === MALFORMED) {
        return { offset: start, expected: first === '"' ? "a well-formed string" : "a value" };
      }
      if (first === '"' && beginsLikeJson(text, start)) {
        yield* scanString(document, text.slice(start, at), node, depth + 1);
      }
    }
    document.close(node, at);

    at = skipSpace(text, at);
    while (closers.length > 0 && text[at] === closers.at(-1)) {
      closers.pop();
      node = parent;
      parent = document.parent(node);
      document.close(node, at + 1);
      at = skipSpace(text, at + 1);
    }
    if (closers.length === 0) {
      return at === text.length ? null : { offset: at, expected: "nothing more" };
    }
    if (text[at] !== ",") {
      return { offset: at, expected: `a comma or ${closers.at(-1)}` };
    }
    position = document.position(node) + 1;
    at = skipSpace(text, at + 1);
  }
}

function beginsLikeJson(text: string, stringStart: number): boolean {
  HOLDS_JSON.lastIndex = stringStart;
  return HOLDS_JSON.test(text);
}

/** Gives a string the JSON that it holds as a child, unless it only began like JSON. */
function* scanString(document: JsonDocument, token: string, node: Node, depth: number): Work<void> {
  const sources = document.sources.length;
  yield;
  const text = decodeString(token);
  yield;
  if ((yield* scanSource(document, text, node, depth)) !== null) {
    document.length = node + 1;
    document.sources.length = sources;
  }
}
