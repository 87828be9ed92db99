// The page at /ui/users, for administrators: who has an account on the relay, and who is invited.

import { useState } from "react";
import { AccountFrame } from "../account/AccountFrame";
import { Button } from "../controls/Button";
import { ItemList } from "../controls/ItemList";
import { Loaded } from "../controls/Loaded";
import { Section } from "../controls/Section";
import { formatCount } from "../format/quantities";
import { AdministratorsOnly } from "../sign-in/AdministratorsOnly";
import { useManages } from "../sign-in/me";
import { InvitationRow } from "./InvitationRow";
import { InviteDialog } from "./LinkDialogs";
import { useUsersAndInvitations } from "./queries";
import { UserRow } from "./UserRow";

export function UsersPage() {
  return (
    <AccountFrame title="Users">
      {useManages() ? <Everyone /> : <AdministratorsOnly may="manage its users" />}
    </AccountFrame>
  );
}

function Everyone() {
  const [inviting, setInviting] = useState(false);
  return (
    <Loaded what="the users" reading={useUsersAndInvitations()}>
      {({ users, invitations }) => (
        <>
          <div className="flex items-center justify-between gap-3 py-4 md:py-6">
            <h2 className="text-base font-semibold">{formatCount(users.length, "user")}</h2>
            <Button weight="primary" icon="plus" onClick={() => setInviting(true)}>
              Invite someone
            </Button>
          </div>
          <Section
            title="Open links"
            purpose="Invitations and password resets. Each link works once."
          >
            {invitations.length === 0 ? (
              <p className="text-muted">No link is waiting to be used.</p>
            ) : (
              <ItemList label="Open links">
                {invitations.map((invitation) => (
                  <InvitationRow
                    key={invitation.id}
                    invitation={invitation}
                    user={users.find(({ id }) => id === invitation.user_id)}
                  />
                ))}
              </ItemList>
            )}
          </Section>
          <Section title="Users" purpose="Each user sees only their own MCPs, sessions and chats.">
            <ItemList label="Users">
              {users.map((user) => (
                <UserRow key={user.id} user={user} />
              ))}
            </ItemList>
          </Section>
          {inviting && <InviteDialog onClose={() => setInviting(false)} />}
        </>
      )}
    </Loaded>
  );
}
