// Reminds a session's user that others can read it.

import type { Session } from "../api/model";
import { Badge } from "../controls/Badge";
import { useIsGuest } from "../sign-in/me";

export function SharedBadge({ session }: { session: Session }) {
  const isGuest = useIsGuest();
  return (
    session.shared &&
    !isGuest && (
      <Badge tone="accent" title="Anyone with its link can read this session">
        Shared
      </Badge>
    )
  );
}
