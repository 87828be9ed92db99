// Flags a tool whose annotations warn that it deletes or overwrites.

import { Badge } from "../controls/Badge";

export function DestructiveBadge() {
  return (
    <Badge
      tone="warn"
      title="The server marks this tool as destructive, or as a tool that writes without marking it non-destructive"
    >
      Destructive
    </Badge>
  );
}
