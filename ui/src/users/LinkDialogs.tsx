// Makes the links that let someone in: an invitation, and a password reset.

import { useState } from "react";
import type { User } from "../api/model";
import { Checkbox } from "../controls/Checkbox";
import { FormDialog } from "../controls/FormDialog";
import { TextBox } from "../controls/Labelled";
import { ShownOnceDialog } from "../controls/ShownOnce";
import { CalendarTime } from "../format/Time";
import { useInvite } from "./queries";

export function InviteDialog({ onClose }: { onClose: () => void }) {
  const [note, setNote] = useState("");
  const [admin, setAdmin] = useState(false);
  const invite = useInvite();
  return invite.data ? (
    <LinkDialog title="The invitation" link={invite.data} onClose={onClose} />
  ) : (
    <FormDialog
      title="Invite someone"
      action="Create the link"
      status={invite}
      onSubmit={() => invite.mutate({ admin, note: note.trim() || undefined })}
      onClose={onClose}
    >
      <TextBox
        label="Note"
        hint="Who it is for. Only administrators see this."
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
  return reset.data ? (
    <LinkDialog title={`The link for ${user.name}`} link={reset.data} onClose={onClose} />
  ) : (
    <FormDialog
      title={`Reset the password of ${user.name}?`}
      action="Create the link"
      status={reset}
      onSubmit={() => reset.mutate({ user_id: user.id })}
      onClose={onClose}
    >
      <p className="text-muted">
        Whoever has the link can choose this account's password. Nothing changes until it is used,
        and then all of the account's tokens end.
      </p>
    </FormDialog>
  );
}

interface LinkProps {
  title: string;
  link: { url: string; expires_at: string };
  onClose: () => void;
}

function LinkDialog({ title, link, onClose }: LinkProps) {
  return (
    <ShownOnceDialog title={title} what="the link" secret={link.url} onClose={onClose}>
      Send it privately. It works once, until <CalendarTime time={link.expires_at} />.
    </ShownOnceDialog>
  );
}
