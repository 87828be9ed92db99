// One user, and what an administrator can do to their account.

import { useState } from "react";
import type { User } from "../api/model";
import { ActionMenu } from "../controls/ActionMenu";
import { Badge } from "../controls/Badge";
import { FormDialog } from "../controls/FormDialog";
import { Item } from "../controls/ItemList";
import { CalendarTime } from "../format/Time";
import { useAccount } from "../sign-in/me";
import { ResetDialog } from "./LinkDialogs";
import { useRemoveUser, useSetAdministrator } from "./queries";

/** The first administrator, who can be neither demoted nor removed. */
const OWNER = "owner";

const RESET = { name: "Reset the password", Dialog: ResetDialog };
const PROMOTE = { name: "Promote to administrator", Dialog: RoleDialog };
const DEMOTE = { name: "Demote to user", Dialog: RoleDialog };
const REMOVE = { name: "Remove", Dialog: RemoveDialog, dangerous: true };

export function UserRow({ user }: { user: User }) {
  const [chosen, setChosen] = useState<typeof RESET | null>(null);
  const isMe = useAccount()?.id === user.id;
  const items = user.id === OWNER ? [RESET] : [RESET, user.admin ? DEMOTE : PROMOTE, REMOVE];
  const badges = (
    <>
      {user.admin && (
        <Badge tone="accent">{user.id === OWNER ? "First administrator" : "Administrator"}</Badge>
      )}
      {isMe && <Badge>You</Badge>}
      {!user.has_password && <Badge tone="warn">No password yet</Badge>}
    </>
  );
  const joined = (
    <span>
      Joined <CalendarTime time={user.created_at} />
    </span>
  );
  return (
    <Item name={user.name} badges={badges} facts={joined}>
      <ActionMenu
        label={`Actions for ${user.name}`}
        actions={items.map((item) => ({ ...item, run: () => setChosen(item) }))}
      />
      {chosen && <chosen.Dialog user={user} onClose={() => setChosen(null)} />}
    </Item>
  );
}

interface DialogProps {
  user: User;
  onClose: () => void;
}

function RoleDialog({ user, onClose }: DialogProps) {
  // Fixed as the dialog opens, since another administrator may change the role meanwhile.
  const [promoting] = useState(!user.admin);
  const change = useSetAdministrator(user.id);
  const action = promoting ? "Promote" : "Demote";
  return (
    <FormDialog
      title={`${action} ${user.name}?`}
      action={action}
      status={change}
      onSubmit={() => change.mutate(promoting, { onSuccess: onClose })}
      onClose={onClose}
    >
      <p className="text-muted">
        An administrator invites and removes users, can reset their passwords, and edits the catalog
        and the providers.
      </p>
    </FormDialog>
  );
}

function RemoveDialog({ user, onClose }: DialogProps) {
  const removal = useRemoveUser(user.id);
  return (
    <FormDialog
      title={`Remove ${user.name}?`}
      action="Remove"
      dangerous
      status={removal}
      onSubmit={removal.mutate}
      onClose={onClose}
    >
      <p className="text-muted">
        Their tunnels are closed at once. Their MCPs, sessions, credentials and chats will be gone
        for good.
      </p>
    </FormDialog>
  );
}
