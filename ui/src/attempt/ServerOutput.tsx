// What the server printed during an attempt, as one text, so that a stack trace stays whole.

import { useMemo, useState } from "react";
import type { Half } from "../api/model";
import { Button } from "../controls/Button";
import { CopyButton } from "../controls/CopyButton";
import { ScrollArea } from "../controls/ScrollArea";
import { formatCount } from "../format/quantities";
import { RecordFlags } from "./HalfPanel";
import { textOf } from "./output";

const CHARACTERS_AT_A_TIME = 50_000;

export function ServerOutput({ lines }: { lines: Half[] }) {
  const text = useMemo(() => textOf(lines), [lines]);
  const [shown, setShown] = useState(CHARACTERS_AT_A_TIME);
  const cut = lines.some((line) => line.cut);
  const redacted = lines.some((line) => line.redacted);
  return (
    <div className="overflow-hidden rounded-md border border-line bg-page">
      <div className="flex h-8 items-center gap-2 border-b border-line pr-1 pl-3">
        <h2 className="font-semibold">Server output</h2>
        <span className="flex-1 text-xs text-muted">{formatCount(lines.length, "line")}</span>
        <RecordFlags half={{ cut, redacted }} />
        <CopyButton what="the server's output" text={text} />
      </div>
      <ScrollArea label="Server output" className="max-h-56 px-3 py-1.5">
        <pre className="text-xs/5 whitespace-pre-wrap wrap-anywhere">{text.slice(0, shown)}</pre>
        {text.length > shown && (
          <Button weight="quiet" icon="down" onClick={() => setShown(shown + CHARACTERS_AT_A_TIME)}>
            Show more
          </Button>
        )}
      </ScrollArea>
    </div>
  );
}
