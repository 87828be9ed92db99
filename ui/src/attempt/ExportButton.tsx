// Downloads one row as a file, for a colleague to import and replay.

import { useState } from "react";
import type { Attempt } from "../api/model";
import { Button } from "../controls/Button";
import type { Card } from "../controls/RadioCards";
import { downloadAttempt, type ExportFormat } from "../sessions/changes";
import { FormatDialog, HAR } from "../sessions/ExportDialog";

const LINES: Card<ExportFormat> = {
  value: "jsonl",
  name: "JSON Lines",
  meaning: "This row and what a replay of it needs, with no other call. Staple can import it.",
};

const TEST: Card<ExportFormat> = {
  value: "test",
  name: "Test file",
  meaning: "This call alone, for staple check.",
};

export function ExportButton({ attempt: { id, keepable } }: { attempt: Attempt }) {
  const [open, setOpen] = useState(false);
  return (
    <>
      <Button weight="quiet" icon="down" title="Export this row" onClick={() => setOpen(true)}>
        Export
      </Button>
      {open && (
        <FormatDialog
          title={`Export the row ${id}`}
          formats={keepable ? [LINES, HAR, TEST] : [LINES, HAR]}
          download={(format, signal) => downloadAttempt(id, format, signal)}
          onClose={() => setOpen(false)}
        />
      )}
    </>
  );
}
