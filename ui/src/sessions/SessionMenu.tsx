// What can be done to a session as a whole: a menu, and the dialog behind each of its items.

import { useState } from "react";
import { navigate } from "wouter/use-browser-location";
import type { Session } from "../api/model";
import { ActionMenu } from "../controls/ActionMenu";
import { FormDialog } from "../controls/FormDialog";
import { formatCount } from "../format/quantities";
import { addressOf } from "../timeline/address";
import { useDelete, useNewSession, useRename } from "./changes";
import { ExportDialog } from "./ExportDialog";

const ITEMS = [
  { name: "Rename", Dialog: RenameDialog },
  { name: "Export", Dialog: ExportDialog },
  { name: "New session", Dialog: NewSessionDialog, needsInstance: true },
  { name: "Delete", Dialog: DeleteDialog, dangerous: true },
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
        From now on, this server's traffic goes to a new, empty session. This session is kept, and
        the agent URL stays the same.
      </p>
    </FormDialog>
  );
}

function DeleteDialog({ session, onClose }: DialogProps) {
  const deletion = useDelete();
  // On the session list, the address holds a search that should stay.
  const onSuccess = () => location.pathname !== "/" && navigate("/", { replace: true });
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
