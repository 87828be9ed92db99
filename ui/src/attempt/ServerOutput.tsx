// What the server printed during an attempt, as one text, so that a stack trace stays whole.

import { useMemo, useState } from "react";
import type { Frame, Half } from "../api/model";
import { Button } from "../controls/Button";
import { CopyButton } from "../controls/CopyButton";
import { ScrollArea } from "../controls/ScrollArea";
import { formatCount } from "../format/quantities";
import { findFrame } from "./frame";
import { RecordFlags } from "./HalfPanel";
import { textOf } from "./output";

const CHARACTERS_AT_A_TIME = 50_000;

export function ServerOutput({ lines, frame }: { lines: Half[]; frame: Frame | null }) {
  const text = useMemo(() => textOf(lines), [lines]);
  const [from, to] = useMemo(() => (frame && findFrame(text, frame)) ?? [0, 0], [text, frame]);
  const [shownAfter, setShownAfter] = useState(CHARACTERS_AT_A_TIME);
  const end = to + shownAfter;
  const cut = lines.some((line) => line.cut);
  const redacted = lines.some((line) => line.redacted);
  return (
    <div className="overflow-hidden rounded-md border border-line bg-page">
      <div className="flex h-8 items-center gap-2 border-b border-line pr-1 pl-3">
        <h2 className="shrink-0 font-semibold">Server output</h2>
        <span className="flex-1 truncate text-xs text-muted">{tallyOf(lines)}</span>
        <RecordFlags half={{ cut, redacted }} />
        <CopyButton what="the server's output" text={text} />
      </div>
      <ScrollArea label="Server output" className="max-h-56 px-3 py-1.5">
        <pre className="text-xs/5 whitespace-pre-wrap wrap-anywhere">
          {text.slice(0, from)}
          {to > from && (
            <mark ref={scrollTo} title="Your own code" className="bg-mark font-semibold text-ink">
              {text.slice(from, to)}
            </mark>
          )}
          {text.slice(to, end)}
        </pre>
        {text.length > end && (
          <Button
            weight="quiet"
            icon="down"
            onClick={() => setShownAfter(shownAfter + CHARACTERS_AT_A_TIME)}
          >
            Show more
          </Button>
        )}
      </ScrollArea>
    </div>
  );
}

/** Scrolls only the output's own box. `scrollIntoView` would move the list of rows too. */
function scrollTo(mark: HTMLElement | null): void {
  const box = mark?.offsetParent;
  if (mark && box) {
    box.scrollTop = mark.offsetTop - box.clientHeight / 4;
  }
}

/** "2 lines on stdout, 20 lines on stderr". */
function tallyOf(lines: Half[]): string {
  const onStdout = lines.filter(({ label }) => label === "stdout").length;
  return Object.entries({ stdout: onStdout, stderr: lines.length - onStdout })
    .filter(([, count]) => count > 0)
    .map(([stream, count]) => `${formatCount(count, "line")} on ${stream}`)
    .join(", ");
}
