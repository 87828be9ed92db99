// Sessions, a line each, with a checkbox that selects the session and a menu.

import { Link } from "wouter";
import type { Session } from "../api/model";
import { Badge } from "../controls/Badge";
import { Checkbox } from "../controls/Checkbox";
import { formatCount } from "../format/quantities";
import { CalendarTime } from "../format/Time";
import { SharedBadge } from "../sharing/SharedBadge";
import { addressOf } from "../timeline/address";
import { SessionMenu } from "./SessionMenu";
import { SessionState } from "./SessionState";

interface Props {
  /** What the sessions have in common: "Sessions of shop". */
  label: string;
  heading: string;
  sessions: Session[];
  selected: ReadonlySet<string>;
  onSelect: (sessions: Session[], on: boolean) => void;
}

export function SessionRows({ label, heading, sessions, selected, onSelect }: Props) {
  const count = sessions.filter(({ id }) => selected.has(id)).length;
  return (
    <div className="shrink-0 overflow-hidden border-y border-line md:rounded-lg md:border">
      <div className="flex h-8 border-b border-line bg-panel px-3 md:px-4">
        <Checkbox
          checked={count === sessions.length || (count > 0 && "mixed")}
          onChange={(on) => onSelect(sessions, on)}
        >
          <span className="sr-only">Select</span>
          <h2 className="truncate pl-1 font-semibold">{heading}</h2>
          <span className="shrink-0 text-xs text-muted">
            {formatCount(sessions.length, "session")}
          </span>
        </Checkbox>
      </div>
      <ul aria-label={label} className="divide-y divide-line">
        {sessions.map((session) => (
          <li key={session.id} className="relative flex items-center pr-2 hover:bg-panel">
            <span className="flex shrink-0 self-stretch *:px-3 md:*:pl-4">
              <Checkbox
                checked={selected.has(session.id)}
                onChange={(on) => onSelect([session], on)}
                label={`Select ${session.name} (${session.id})`}
              />
            </span>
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
      className="grid min-w-0 flex-1 grid-cols-[minmax(0,1fr)_auto] items-center gap-x-4 gap-y-1 py-2.5 pr-1 md:pr-4"
    >
      <span className="flex items-center gap-x-2 gap-y-1 max-md:flex-wrap">
        <span className="truncate font-semibold">{session.name}</span>
        <code className="text-xs text-muted max-md:hidden">{session.id}</code>
        <SessionState session={session} />
        {session.unlisted && (
          <Badge title="Its server was used only in passing, or never started">One-off</Badge>
        )}
        <SharedBadge session={session} />
      </span>
      <span className="flex items-center justify-end gap-2 tabular-nums">
        {session.open_problems > 0 && (
          <Badge tone="bad">{formatCount(session.open_problems, "problem")}</Badge>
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
