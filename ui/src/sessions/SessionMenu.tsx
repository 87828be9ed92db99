// What can be done to a session as a whole: a menu, and the dialog behind each of its items.

import { useMutation } from "@tanstack/react-query";
import { useEffect, useRef, useState } from "react";
import { navigate } from "wouter/use-browser-location";
import type { Session } from "../api/model";
import { ActionMenu } from "../controls/ActionMenu";
import { FormDialog } from "../controls/FormDialog";
import { formatCount } from "../format/quantities";
import { addressOf } from "../timeline/address";
import { download, type ExportFormat, useDelete, useNewSession, useRename } from "./changes";

const ITEMS = [
  { name: "Rename", Dialog: RenameDialog },
  { name: "Export", Dialog: ExportDialog },
  { name: "New session", Dialog: NewSessionDialog, needsInstance: true },
  { name: "Delete", Dialog: DeleteDialog, dangerous: true },
];

const FORMATS: { format: ExportFormat; name: string; use: string }[] = [
  { format: "jsonl", name: "JSON Lines", use: "Every event, exactly. Staple can import it again." },
  { format: "har", name: "HAR", use: "For a browser's network panel and other HTTP tools." },
];

export function SessionMenu({ session }: { session: Session }) {
  const [chosen, setChosen] = useState<(typeof ITEMS)[number] | null>(null);
  const items = ITEMS.filter(({ needsInstance }) => !needsInstance || session.mcp_id !== null);
  return (
    <>
      <ActionMenu
        label={`Actions for ${session.name}`}
        actions={items.map((item) => ({ ...item, run: () => setChosen(item) }))}
      />
      {chosen && <chosen.Dialog session={session} onClose={() => setChosen(null)} />}
    </>
  );
}

interface DialogProps {
  session: Session;
  onClose: () => void;
}

function RenameDialog({ session, onClose }: DialogProps) {
  const [name, setName] = useState(session.name);
  const rename = useRename(session);
  return (
    <FormDialog
      title="Rename this session"
      action="Rename"
      status={rename}
      onSubmit={() => rename.mutate(name, { onSuccess: onClose })}
      onClose={onClose}
    >
      <label className="flex flex-col gap-1">
        Name
        <input
          required
          value={name}
          onChange={(event) => setName(event.target.value)}
          onFocus={(event) => event.target.select()}
          className="field h-8!"
        />
      </label>
    </FormDialog>
  );
}

function ExportDialog({ session, onClose }: DialogProps) {
  const [chosen, setChosen] = useState<ExportFormat>("jsonl");
  const running = useRef<AbortController>(null);
  useEffect(() => () => running.current?.abort(), []);
  const exporting = useMutation({
    mutationFn() {
      running.current = new AbortController();
      return download(session, chosen, running.current.signal);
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
        {FORMATS.map(({ format, name, use }) => (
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

function NewSessionDialog({ session: { mcp_id }, onClose }: DialogProps) {
  const begin = useNewSession();
  const onSuccess = ({ id }: Session) => navigate(addressOf({ session: id }));
  return (
    <FormDialog
      title="Start a new session"
      action="Start"
      status={begin}
      onSubmit={() => mcp_id !== null && begin.mutate(mcp_id, { onSuccess })}
      onClose={onClose}
    >
      <p className="text-muted">
        From now on, this server's traffic goes to a new, empty session. This one is kept, and the
        agent URL stays the same.
      </p>
    </FormDialog>
  );
}

function DeleteDialog({ session, onClose }: DialogProps) {
  const deletion = useDelete();
  const onSuccess = () => navigate("/", { replace: true });
  return (
    <FormDialog
      title={`Delete ${session.name}?`}
      action="Delete"
      dangerous
      status={deletion}
      onSubmit={() => deletion.mutate(session.id, { onSuccess })}
      onClose={onClose}
    >
      <p className="text-muted">
        The session and its {formatCount(session.attempts, "attempt")} will be gone for good.
        {session.live && " Recording goes on in a new session."}
      </p>
    </FormDialog>
  );
}
