// Leads from a tool call's row to that tool in the Playground, with the row's arguments.

import { Link } from "wouter";
import type { AttemptDetail } from "../../api/model";
import { useSession } from "../../sessions/queries";
import { addressOfView } from "../address";

export function OpenInPlayground({ detail }: { detail: AttemptDetail }) {
  const { id: attempt, session, method, tool } = detail.attempt;
  const id = useSession(session).data?.mcp_id;
  if (!id || method !== "tools/call" || tool === null || detail.arguments === null) {
    return null;
  }
  return (
    <Link
      href={addressOfView({ id, selection: { kind: "tool", name: tool }, attempt })}
      className="link"
    >
      Open in the Playground
    </Link>
  );
}
