// Says in a word whether a tunnel carries calls.

import type { Mcp } from "../../api/model";
import { Badge } from "../../controls/Badge";

export function TunnelState({ mcp: { live, tunnel_url } }: { mcp: Mcp }) {
  if (tunnel_url === null) {
    return <Badge title="The tunnel has no URL until staple up runs again">Revoked</Badge>;
  }
  return live ? (
    <Badge tone="good" title="A running staple up holds this tunnel">
      <span className="size-1.5 rounded-full bg-current" />
      Connected
    </Badge>
  ) : (
    <Badge tone="warn" title="Agents get a 502 until staple up runs again">
      Not connected
    </Badge>
  );
}
