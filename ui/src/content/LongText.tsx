// A text of any length, of which more is laid out only when asked for.

import { useState } from "react";
import { Button } from "../controls/Button";
import { formatCount } from "../format/quantities";
import { clip } from "../payload/pieces";

const AT_A_TIME = 20_000;

export function LongText({ text, mono = false }: { text: string; mono?: boolean }) {
  const [shown, setShown] = useState(AT_A_TIME);
  if (text === "") {
    return <p className="text-muted italic">Empty text</p>;
  }
  return (
    <>
      <p className={`whitespace-pre-wrap wrap-anywhere ${mono ? "font-mono text-xs/5" : ""}`}>
        {clip(text, shown)}
      </p>
      {text.length > shown && (
        <Button weight="quiet" icon="down" onClick={() => setShown(shown * 2)}>
          Show more of the {formatCount(text.length, "character")}
        </Button>
      )}
    </>
  );
}
