// Downloads a session as a file, in the format that the user picks.

import { useMutation } from "@tanstack/react-query";
import { useEffect, useRef, useState } from "react";
import type { Session } from "../api/model";
import { FormDialog } from "../controls/FormDialog";
import { formatCount } from "../format/quantities";
import { download, type ExportFormat } from "./changes";

function formatsOf({ kept }: Session): { format: ExportFormat; name: string; use: string }[] {
  const calls =
    kept > 0
      ? `The ${formatCount(kept, "call")} kept as a test`
      : "Each call that agents made and got an answer to";
  return [
    {
      format: "jsonl",
      name: "JSON Lines",
      use: "Every event, exactly. Staple can import it again.",
    },
    { format: "har", name: "HAR", use: "For a browser's network panel and other HTTP tools." },
    { format: "test", name: "Test file", use: `${calls}, for staple check.` },
  ];
}

export function ExportDialog({ session, onClose }: { session: Session; onClose: () => void }) {
  const [chosen, setChosen] = useState<ExportFormat>("jsonl");
  const running = useRef<AbortController>(null);
  useEffect(() => () => running.current?.abort(), []);
  const exporting = useMutation({
    mutationFn() {
      running.current = new AbortController();
      return download(session.id, chosen, running.current.signal);
    },
  });
  return (
    <FormDialog
      title={`Export ${session.name}`}
      action="Download"
      status={exporting}
      onSubmit={() => exporting.mutate(undefined, { onSuccess: onClose })}
      onClose={onClose}
    >
      <fieldset aria-label="Format" className="flex flex-col gap-2">
        {formatsOf(session).map(({ format, name, use }) => (
          <label
            key={format}
            className="flex cursor-pointer items-start gap-3 rounded-lg border border-line p-3 has-checked:border-accent"
          >
            <input
              type="radio"
              name="format"
              checked={format === chosen}
              onChange={() => setChosen(format)}
              className="mt-1 accent-accent outline-offset-2"
            />
            <span>
              <span className="block font-medium">{name}</span>
              <span className="text-muted">{use}</span>
            </span>
          </label>
        ))}
      </fieldset>
      <p className="text-muted">
        Credentials are redacted. Tool arguments and results are kept as they were, so read the file
        before you share it.
      </p>
    </FormDialog>
  );
}
