// Deletes the selected sessions after one question, and names those that could not be deleted.

import { useState } from "react";
import type { Session } from "../api/model";
import { Button } from "../controls/Button";
import { FormDialog } from "../controls/FormDialog";
import { ScrollArea } from "../controls/ScrollArea";
import { formatCount, formatNumber } from "../format/quantities";
import { type Undeleted, useDeleteSeveral } from "./changes";

export function DeleteSelected({ selected }: { selected: Session[] }) {
  // The list goes on changing behind the dialog, which must delete just what it names.
  const [asked, setAsked] = useState<Session[] | null>(null);
  return (
    <>
      <Button icon="cross" aria-disabled={selected.length === 0} onClick={() => setAsked(selected)}>
        Delete {selected.length > 0 && `${formatNumber(selected.length)} `}selected
      </Button>
      {asked && <DeleteDialog sessions={asked} onClose={() => setAsked(null)} />}
    </>
  );
}

function DeleteDialog({ sessions, onClose }: { sessions: Session[]; onClose: () => void }) {
  const deletion = useDeleteSeveral();
  const undeleted = deletion.data ?? [];
  const attempts = sessions.reduce((sum, session) => sum + session.attempts, 0);
  const total = formatCount(sessions.length, "session");
  const failure = {
    title: `Deleted ${formatNumber(sessions.length - undeleted.length)} of ${total}`,
    content: <Failures undeleted={undeleted} />,
  };
  return (
    <FormDialog
      title={`Delete ${total}?`}
      action="Delete"
      dangerous
      status={deletion}
      result={undeleted.length > 0 ? failure : undefined}
      onSubmit={() =>
        deletion.mutate(sessions, { onSuccess: (left) => left.length === 0 && onClose() })
      }
      onClose={onClose}
    >
      <ScrollArea label="Sessions to delete" className="max-h-40">
        {sessions.map(({ id, name }) => (
          <p key={id} className="truncate">
            <code className="text-xs text-muted">{id}</code> {name}
          </p>
        ))}
      </ScrollArea>
      <p className="text-muted">
        {total} and {formatCount(attempts, "attempt")} will be gone for good.
        {sessions.some(({ live }) => live) &&
          " Where one is live, recording goes on in a new session."}
      </p>
    </FormDialog>
  );
}

function Failures({ undeleted }: { undeleted: Undeleted[] }) {
  return (
    <div role="alert">
      <ScrollArea
        label="Sessions that remain"
        className="max-h-60 rounded-md bg-bad-wash px-3 py-2 text-bad wrap-anywhere"
      >
        {undeleted.map(({ session: { id, name }, error }) => (
          <p key={id}>
            Could not delete <bdi>{name}</bdi> ({id}). {error.message}
          </p>
        ))}
      </ScrollArea>
    </div>
  );
}
