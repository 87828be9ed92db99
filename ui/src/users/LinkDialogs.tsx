// Makes the links that let someone in: an invitation, and a password reset.

import { useState } from "react";
import type { User } from "../api/model";
import { Checkbox } from "../controls/Checkbox";
import { FormDialog, type Result } from "../controls/FormDialog";
import { TextBox } from "../controls/Labelled";
import { ShownOnce } from "../controls/ShownOnce";
import { CalendarTime } from "../format/Time";
import { useInvite } from "./queries";

export function InviteDialog({ onClose }: { onClose: () => void }) {
  const [note, setNote] = useState("");
  const [admin, setAdmin] = useState(false);
  const invite = useInvite();
  return (
    <FormDialog
      title="Invite someone"
      action="Create the link"
      status={invite}
      result={invite.data && showing("The invitation", invite.data)}
      onSubmit={() => invite.mutate({ admin, note: note.trim() || undefined })}
      onClose={onClose}
    >
      <TextBox
        label="Note"
        hint="Who the invitation is for. Only administrators see this."
        placeholder="Optional"
        value={note}
        onChange={setNote}
      />
      <Checkbox checked={admin} onChange={setAdmin}>
        Make them an administrator
      </Checkbox>
    </FormDialog>
  );
}

export function ResetDialog({ user, onClose }: { user: User; onClose: () => void }) {
  const reset = useInvite();
  return (
    <FormDialog
      title={`Reset the password of ${user.name}?`}
      action="Create the link"
      status={reset}
      result={reset.data && showing(`The link for ${user.name}`, reset.data)}
      onSubmit={() => reset.mutate({ user_id: user.id })}
      onClose={onClose}
    >
      <p className="text-muted">
        Whoever has the link can choose this account's password. Nothing changes until the link is
        used, and then all of the account's tokens are revoked.
      </p>
    </FormDialog>
  );
}

function showing(title: string, link: { url: string; expires_at: string }): Result {
  const content = (
    <ShownOnce what="the link" secret={link.url}>
      Send it privately. It works once, until <CalendarTime time={link.expires_at} />.
    </ShownOnce>
  );
  return { title, content };
}
