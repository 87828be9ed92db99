// What one row of the tree says: a key and its value, a range, a piece of text or a picture.

import { useMemo, useState } from "react";
import { formatCount, formatNumber } from "../../format/quantities";
import { type JsonDocument, NO_NODE, type Node, type ValueType } from "../json/document";
import { ESCAPE_LENGTH, readable } from "../json/readable";
import { clip } from "../pieces";
import type { Image } from "./image";
import { INLINE_LENGTH, type Item, type Outline } from "./outline";

const PREVIEW_LENGTH = 160;
/** How much is shown ahead of a match that lies deep in a long string. */
const LEAD_LENGTH = 40;
const WRAPPED = "min-w-0 whitespace-pre-wrap wrap-anywhere";

const COLOURS: Record<ValueType, string> = {
  object: "text-muted",
  array: "text-muted",
  string: "text-string",
  number: "text-number",
  boolean: "text-keyword",
  null: "text-keyword italic",
};

interface Props {
  outline: Outline;
  item: Item;
  open: boolean | undefined;
}

export function ItemContent({ outline, item, open }: Props) {
  const { document, filtered } = outline;
  switch (item.kind) {
    case "value":
      return document.size(item.node) > 0 ? (
        <Collection outline={outline} item={item} open={open} />
      ) : (
        <Scalar outline={outline} item={item} open={open} />
      );
    case "range":
      return <span className="text-muted">{rangeLabel(outline, item)}</span>;
    case "text":
      return (
        <span className={`${WRAPPED} border-l border-line pl-2 text-string`}>
          <Marked text={item.text} pattern={filtered?.pattern} />
        </span>
      );
    case "image":
      return <Picture document={document} image={item.image} large={open === true} />;
  }
}

function Collection({ outline, item: { node }, open }: Props) {
  const { document } = outline;
  const type = document.type(node);
  const count = formatCount(document.size(node), type === "object" ? "key" : "item");
  const summaries = { object: `{${count}}`, array: `[${count}]` };
  return (
    <span className="min-w-0 truncate text-muted">
      <Label outline={outline} node={node} />
      {type === "object" || type === "array" ? summaries[type] : <Remark>JSON in a string</Remark>}
      {!open && <bdi> {preview(document.text(node))}</bdi>}
    </span>
  );
}

function Scalar({ outline, item: { node }, open }: Props) {
  const { document, filtered } = outline;
  const pattern = filtered?.pattern;
  const text = document.text(node);
  const shown = useMemo(() => excerpt(text, pattern), [text, pattern]);
  const isLong = text.length > INLINE_LENGTH;
  const length = useMemo(
    () => (open || isLong ? document.value(node).length : null),
    [document, node, open, isLong],
  );
  return (
    <span className={WRAPPED}>
      <Label outline={outline} node={node} />
      {!open && (
        <span className={COLOURS[document.type(node)]}>
          <Marked text={shown} pattern={pattern} />
          {isLong && " "}
        </span>
      )}
      {length !== null && <Remark>{formatCount(length, "character")}</Remark>}
    </span>
  );
}

/** A member's key, or an item's index. */
function Label({ outline: { document, filtered }, node }: { outline: Outline; node: Node }) {
  const key = document.key(node);
  const parent = document.parent(node);
  if (key !== null) {
    return (
      <span className="text-key">
        <Marked text={excerpt(key, filtered?.pattern)} pattern={filtered?.pattern} />
        <span className="text-muted">: </span>
      </span>
    );
  }
  const inArray = parent !== NO_NODE && document.type(parent) === "array";
  return inArray && <span className="text-muted">{document.position(node)}: </span>;
}

/** Staple's own words, set apart from the payload's. */
function Remark({ children }: { children: string }) {
  return (
    <span className="rounded-sm bg-hover px-1 font-sans whitespace-nowrap text-muted">
      {children}
    </span>
  );
}

/** Isolated, so that right-to-left text cannot reorder the row around it. */
function Marked({ text, pattern }: { text: string; pattern: RegExp | undefined }) {
  return (
    <bdi dir="ltr">
      {(pattern ? text.split(pattern) : [text]).map((part, index) =>
        index % 2 === 0 ? (
          part
        ) : (
          // biome-ignore lint/suspicious/noArrayIndexKey: the parts of a text never move.
          <mark key={index} className="rounded-xs bg-mark font-semibold text-ink">
            {part}
          </mark>
        ),
      )}
    </bdi>
  );
}

function Picture(props: { document: JsonDocument; image: Image; large: boolean }) {
  const { document, image, large } = props;
  const { mimeType, data } = image;
  const [broken, setBroken] = useState(false);
  const source = useMemo(
    () => `data:${mimeType};base64,${document.value(data)}`,
    [document, mimeType, data],
  );
  return broken ? (
    <span className="font-sans text-warn">This data is not a valid {mimeType}.</span>
  ) : (
    <img
      src={source}
      alt={`The ${mimeType} in this block`}
      decoding="async"
      onError={() => setBroken(true)}
      className={`my-1 min-w-0 self-start rounded-sm border border-line bg-hover object-contain ${large ? "" : "max-h-40"}`}
    />
  );
}

/** As much of a token as fits on a row, taken from around the filter's first match. */
function excerpt(token: string, pattern: RegExp | undefined): string {
  const whole = token.length <= INLINE_LENGTH * ESCAPE_LENGTH ? readable(token) : token;
  if (whole.length <= INLINE_LENGTH) {
    return whole;
  }
  const match = pattern ? whole.search(pattern) : 0;
  const start = startOfCharacter(whole, Math.max(match - LEAD_LENGTH, 0));
  const longer = preview(whole.slice(start), PREVIEW_LENGTH + 2);
  const shown = clip(longer, PREVIEW_LENGTH);
  return `${start > 0 ? "…" : ""}${shown}${shown.length < longer.length ? "…" : ""}`;
}

/** Reads no more of the text than it takes, since a text can run to megabytes. */
function preview(text: string, length = PREVIEW_LENGTH): string {
  return clip(readable(clip(text, (length + 2) * ESCAPE_LENGTH)), length);
}

/** Steps back from an offset that would split an escape or a surrogate pair. */
function startOfCharacter(text: string, offset: number): number {
  const backslash = text.lastIndexOf("\\u", offset);
  const splitsEscape = backslash >= 0 && offset - backslash < ESCAPE_LENGTH;
  return splitsEscape ? backslash : clip(text, offset).length;
}

function rangeLabel(outline: Outline, { node, from, to }: Item & { kind: "range" }): string {
  const parts = outline.parts(node);
  if (Array.isArray(parts)) {
    return `[parts ${formatNumber(from + 1)} … ${formatNumber(to)}]`;
  }
  const position = (index: number) => outline.document.position(parts[index] ?? node);
  return `[${position(from)} … ${position(to - 1)}]`;
}
