// Says in a word whether a session is being recorded.

import type { Session } from "../api/model";
import { Badge } from "../controls/Badge";

export function SessionState({ session }: { session: Session }) {
  if (session.live) {
    return (
      <Badge tone="good" title="A running Staple is recording this session">
        <span className="size-1.5 rounded-full bg-current" />
        Live
      </Badge>
    );
  }
  return session.imported ? (
    <Badge title="This session was read from a file">Imported</Badge>
  ) : (
    <Badge title="No running Staple is recording this session">Stopped</Badge>
  );
}
