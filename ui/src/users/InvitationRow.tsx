// A link that has yet to be used: an invitation, or the reset of a user's password.

import type { Invitation, User } from "../api/model";
import { Badge } from "../controls/Badge";
import { Button } from "../controls/Button";
import { Item } from "../controls/ItemList";
import { CalendarTime } from "../format/Time";
import { useWithdraw } from "./queries";

interface Props {
  invitation: Invitation;
  /** The user whose password the link resets, if the link is a reset. */
  user: User | undefined;
}

export function InvitationRow({ invitation: { id, admin, note, expires_at }, user }: Props) {
  const withdrawal = useWithdraw(id);
  const name = user ? `New password for ${user.name}` : note || "Invitation";
  return (
    <Item
      name={name}
      badges={admin && !user && <Badge tone="accent">Administrator</Badge>}
      facts={
        <span>
          Expires <CalendarTime time={expires_at} />
        </span>
      }
      error={withdrawal.error}
    >
      <Button
        icon={withdrawal.isPending ? "spinner" : undefined}
        aria-label={`Withdraw ${name}`}
        aria-disabled={withdrawal.isPending}
        onClick={() => withdrawal.mutate()}
      >
        Withdraw
      </Button>
    </Item>
  );
}
