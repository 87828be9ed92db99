// Flags a tool whose annotations warn that it deletes or overwrites.

import { Badge } from "../controls/Badge";

export function DestructiveBadge() {
  return (
    <Badge
      tone="warn"
      title="The server says so, or says that it writes and does not deny being destructive"
    >
      Destructive
    </Badge>
  );
}
