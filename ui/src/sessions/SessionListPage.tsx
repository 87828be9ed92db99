// The page at /: every session in the store, whichever Staple process records it.

import { Link } from "wouter";
import type { Session } from "../api/model";
import { Badge } from "../controls/Badge";
import { Code, CodeLine } from "../controls/Code";
import { Loaded } from "../controls/Loaded";
import { Placeholder } from "../controls/Placeholder";
import { formatCount } from "../format/quantities";
import { CalendarTime } from "../format/Time";
import { OpenATunnel } from "../mcps/tunnel/OpenATunnel";
import { SharedBadge } from "../sharing/SharedBadge";
import { Page } from "../shell/Page";
import { useIsRelay } from "../sign-in/me";
import { addressOf } from "../timeline/address";
import { ImportButton } from "./ImportButton";
import { useSessions } from "./queries";
import { SessionMenu } from "./SessionMenu";
import { SessionState } from "./SessionState";

export function SessionListPage() {
  return (
    <Page title="Sessions" actions={<ImportButton />}>
      <Loaded what="the sessions" reading={useSessions()}>
        {({ sessions }) => <SessionList sessions={sessions} />}
      </Loaded>
    </Page>
  );
}

function SessionList({ sessions }: { sessions: Session[] }) {
  const isRelay = useIsRelay();
  if (sessions.length === 0) {
    return (
      <Placeholder icon="plug" title="Nothing has been recorded yet">
        {isRelay ? (
          <OpenATunnel />
        ) : (
          <>
            <p>Put Staple in front of your MCP server, and its session will appear here.</p>
            <CodeLine copyAs="the command">staple up localhost:3000/mcp</CodeLine>
            <p>
              No server at hand? <Code>staple demo</Code> brings its own.
            </p>
          </>
        )}
      </Placeholder>
    );
  }
  return (
    <div className="mx-auto w-full max-w-4xl md:p-6">
      <ul
        aria-label="Sessions"
        className="divide-y divide-line overflow-hidden border-b border-line md:rounded-lg md:border"
      >
        {sessions.map((session) => (
          <li key={session.id} className="flex items-center pr-2 hover:bg-panel">
            <SessionLink session={session} />
            <SessionMenu session={session} />
          </li>
        ))}
      </ul>
    </div>
  );
}

function SessionLink({ session }: { session: Session }) {
  return (
    <Link
      href={addressOf({ session: session.id })}
      className="grid min-w-0 flex-1 grid-cols-[minmax(0,1fr)_auto] items-center gap-x-4 gap-y-1 px-3 py-2.5 md:px-4"
    >
      <span className="flex items-center gap-2">
        <span className="truncate font-semibold">{session.name}</span>
        <code className="text-xs text-muted max-md:hidden">{session.id}</code>
        <SessionState session={session} />
        <SharedBadge session={session} />
      </span>
      <span className="flex items-center justify-end gap-2 tabular-nums">
        {session.problems > 0 && (
          <Badge tone="bad">{formatCount(session.problems, "problem")}</Badge>
        )}
        <span className="max-md:hidden">{formatCount(session.attempts, "attempt")}</span>
      </span>
      <code className="truncate text-xs text-muted">{session.target}</code>
      <span className="text-right text-xs text-muted">
        <CalendarTime time={session.updated_at} />
      </span>
    </Link>
  );
}
