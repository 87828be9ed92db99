// Says in a word where an MCP's OAuth sign-in stands.

import type { Mcp } from "../api/model";
import { Badge, type Tone } from "../controls/Badge";

const STATES: Record<Mcp["sign_in"]["state"], [Tone, string]> = {
  signed_out: ["warn", "Signed out"],
  waiting: ["accent", "Signing in"],
  signed_in: ["good", "Signed in"],
  failed: ["bad", "Sign-in failed"],
};

export function SignInBadge({ mcp }: { mcp: Mcp }) {
  const [tone, words] = STATES[mcp.sign_in.state];
  return <Badge tone={tone}>{words}</Badge>;
}
