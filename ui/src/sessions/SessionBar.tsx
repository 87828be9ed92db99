// A session's part of the top bar: its name, target, agent URL and state.

import { Link } from "wouter";
import type { Session } from "../api/model";
import { Badge } from "../controls/Badge";
import { CopyButton } from "../controls/CopyButton";
import { Icon } from "../controls/Icon";
import { SessionState } from "./SessionState";

export function SessionBar({ session, connected }: { session: Session; connected: boolean }) {
  return (
    <>
      <div className="flex min-w-0 flex-1 items-center gap-2">
        <Link href="/" className="rounded-sm text-muted outline-offset-2 hover:text-ink">
          Sessions
        </Link>
        <Icon name="chevron" className="size-3 text-muted" />
        <h1 className="truncate font-semibold" title={`${session.name} (${session.id})`}>
          {session.name}
        </h1>
        <span role="status" className="flex max-md:ml-auto">
          {connected ? <SessionState session={session} /> : <Badge tone="warn">Disconnected</Badge>}
        </span>
      </div>
      <dl className="flex min-w-0 gap-x-5 gap-y-1 text-xs max-lg:w-full max-md:flex-col md:items-center lg:max-w-3/5">
        {session.target !== null && (
          <div className="flex min-w-0 items-center gap-2">
            <dt className="shrink-0 text-muted max-md:w-16">Target</dt>
            <dd className="truncate font-mono" title={session.target}>
              {session.target}
            </dd>
          </div>
        )}
        {session.mcp_url !== null && (
          <div className="flex max-w-full shrink-0 items-center gap-2">
            <dt className="shrink-0 text-muted max-md:w-16">Agent URL</dt>
            <dd className="flex min-w-0 items-center gap-1 rounded-md border border-line bg-panel pl-2">
              <code className="truncate">{session.mcp_url}</code>
              <CopyButton what="the agent URL" text={session.mcp_url} />
            </dd>
          </div>
        )}
      </dl>
    </>
  );
}
