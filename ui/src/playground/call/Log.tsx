// The messages that a server logged during a call, kept scrolled to the newest.

import { ScrollArea } from "../../controls/ScrollArea";
import { formatCount } from "../../format/quantities";
import type { Call } from "./call";

const COLOURS = new Map([
  ["warning", "text-warn"],
  ...["error", "critical", "alert", "emergency"].map((level) => [level, "text-bad"] as const),
]);

export function Log({ lines }: { lines: Call["log"] }) {
  const [first] = lines;
  return (
    first && (
      <ScrollArea
        label="Log"
        className="flex max-h-40 shrink-0 flex-col-reverse rounded-md border border-line bg-panel px-3 py-1"
      >
        <div className="font-mono text-xs/5 whitespace-pre-wrap wrap-anywhere">
          {first.number > 1 && (
            <p className="font-sans text-muted">
              The call's row has the {formatCount(first.number - 1, "earlier line")}.
            </p>
          )}
          {lines.map(({ number, level, text }) => (
            <p key={number}>
              <span className={COLOURS.get(level) ?? "text-muted"}>{level}</span> {text}
            </p>
          ))}
        </div>
      </ScrollArea>
    )
  );
}
