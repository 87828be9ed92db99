// Shows a payload exactly: JSON indented and coloured by type, and anything else as it came.

import { memo } from "react";
import { ScrollArea } from "../controls/ScrollArea";
import { formatCount, formatNumber } from "../format/quantities";
import { excerptOfBytes, excerptOfText } from "./excerpt";
import type { Line, TokenType } from "./layout";

const COLOURS: Record<TokenType, string> = {
  key: "text-key",
  string: "text-string",
  number: "text-number",
  keyword: "text-keyword",
  punctuation: "text-muted",
};

interface Props {
  label: string;
  text: string | null;
  /** The body, when it is not UTF-8. */
  base64: string | null;
  cut: boolean;
}

export const Payload = memo(function Payload({ label, text, base64, cut }: Props) {
  const excerpt = text ? excerptOfText(text, cut) : base64 ? excerptOfBytes(base64) : null;
  if (excerpt === null) {
    return <p className="px-3 py-2 text-muted">No payload.</p>;
  }
  const { content, shown, total, unit } = excerpt;
  return (
    <>
      {shown < total && (
        <p className="border-b border-line bg-warn-wash px-3 py-1 text-xs text-warn">
          Showing the first {formatNumber(shown)} of {formatCount(total, unit)}.{" "}
          <code>staple export</code> has them all.
        </p>
      )}
      <ScrollArea
        label={label}
        className="max-h-80 px-3 py-2 font-mono text-xs/4.5 whitespace-pre-wrap wrap-anywhere"
      >
        {typeof content === "string"
          ? content
          : content.map((line) => <JsonLine key={line.tokens[0]?.offset} line={line} />)}
      </ScrollArea>
    </>
  );
});

/** Indented with real spaces, which a selection copies, and hung so that wrapped text lines up. */
function JsonLine({ line: { depth, tokens } }: { line: Line }) {
  const hang = `min(${depth * 2 + 2}ch, 50%)`;
  return (
    <div style={{ paddingLeft: hang, textIndent: `calc(-1 * ${hang})` }}>
      {"  ".repeat(depth)}
      {tokens.map(({ type, text, offset }) => (
        <span key={offset} className={COLOURS[type]}>
          {text === ":" ? ": " : text}
        </span>
      ))}
    </div>
  );
}
