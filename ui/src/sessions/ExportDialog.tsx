// Downloads a session or a row as a file, in the format that the user picks.

import { useMutation } from "@tanstack/react-query";
import { useEffect, useRef, useState } from "react";
import type { Session } from "../api/model";
import { FormDialog } from "../controls/FormDialog";
import { type Card, RadioCards } from "../controls/RadioCards";
import { formatCount } from "../format/quantities";
import { download, type ExportFormat } from "./changes";

export const HAR: Card<ExportFormat> = {
  value: "har",
  name: "HAR",
  meaning: "For a browser's network panel and other HTTP tools.",
};

function formatsOf({ kept }: Session): Card<ExportFormat>[] {
  const test =
    kept > 0
      ? `The ${formatCount(kept, "call")} kept as a test, for staple check.`
      : "Each call that agents made and got an answer to, for staple check. A call that failed is expected to fail again, unless its replay worked.";
  return [
    {
      value: "jsonl",
      name: "JSON Lines",
      meaning: "Every event, exactly. Staple can import it again.",
    },
    HAR,
    { value: "test", name: "Test file", meaning: test },
  ];
}

export function ExportDialog({ session, onClose }: { session: Session; onClose: () => void }) {
  return (
    <FormatDialog
      title={`Export ${session.name}`}
      formats={formatsOf(session)}
      download={(format, signal) => download(session.id, format, signal)}
      onClose={onClose}
    />
  );
}

interface FormatProps {
  title: string;
  formats: Card<ExportFormat>[];
  download: (format: ExportFormat, signal: AbortSignal) => Promise<void>;
  onClose: () => void;
}

export function FormatDialog({ title, formats, download, onClose }: FormatProps) {
  const [chosen, setChosen] = useState<ExportFormat>("jsonl");
  const running = useRef<AbortController>(null);
  useEffect(() => () => running.current?.abort(), []);
  const exporting = useMutation({
    mutationFn() {
      running.current = new AbortController();
      return download(chosen, running.current.signal);
    },
  });
  return (
    <FormDialog
      title={title}
      action="Download"
      status={exporting}
      onSubmit={() => exporting.mutate(undefined, { onSuccess: onClose })}
      onClose={onClose}
    >
      <RadioCards label="Format" cards={formats} value={chosen} onChange={setChosen} stacked />
      <p className="text-muted">
        Credentials, passwords and the other secrets that Staple recognises are redacted. All else
        in tool arguments and results is kept as it was, so read the file before you share it.
      </p>
    </FormDialog>
  );
}
