// Says in a word whether a session is being recorded, and whether its server is down.

import type { Session } from "../api/model";
import { Badge } from "../controls/Badge";

export function SessionState({ session }: { session: Session }) {
  if (session.server_down) {
    return (
      <Badge
        tone="bad"
        title="The server crashed or could not be reached, and has not answered since"
      >
        Server is down
      </Badge>
    );
  }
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
