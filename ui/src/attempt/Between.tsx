// The events between a request and its answer: progress, logs and later rounds.

import { useState } from "react";
import type { Half } from "../api/model";
import { Badge } from "../controls/Badge";
import { Button } from "../controls/Button";
import { Disclosure } from "../controls/Disclosure";
import { ScrollArea } from "../controls/ScrollArea";
import { formatCount, formatNumber } from "../format/quantities";
import { ClockTime } from "../format/Time";
import { useVersionChoice } from "./Delivered";
import { HalfContent, RecordFlags, UnknownKind } from "./HalfPanel";

const EVENTS_AT_A_TIME = 200;
const PREVIEW_LENGTH = 300;

export function Between({ events }: { events: Half[] }) {
  const [shown, setShown] = useState(EVENTS_AT_A_TIME);
  return (
    <div className="overflow-hidden rounded-md border border-line bg-page">
      <div className="flex h-8 items-center gap-2 border-b border-line px-3">
        <h2 className="font-semibold">Along the way</h2>
        <span className="text-xs text-muted">{formatCount(events.length, "event")}</span>
      </div>
      <ScrollArea label="Along the way" className="max-h-72">
        <ol className="divide-y divide-line/60">
          {events.slice(0, shown).map((event) => (
            <li key={event.seq}>
              <Disclosure summary={<EventSummary event={event} />}>
                <EventContent event={event} />
              </Disclosure>
            </li>
          ))}
        </ol>
        {events.length > shown && (
          <div className="border-t border-line p-1">
            <Button weight="quiet" icon="down" onClick={() => setShown(shown + EVENTS_AT_A_TIME)}>
              Show more ({formatNumber(events.length - shown)} left)
            </Button>
          </div>
        )}
      </ScrollArea>
    </div>
  );
}

function EventContent({ event }: { event: Half }) {
  const choice = useVersionChoice(event);
  return <HalfContent name={event.label} half={event} choice={choice} />;
}

function EventSummary({ event }: { event: Half }) {
  return (
    <>
      <ClockTime time={event.time} />
      <span className="max-w-1/2 shrink-0 truncate font-medium">{event.label}</span>
      <code className="flex-1 truncate text-muted">{event.body?.slice(0, PREVIEW_LENGTH)}</code>
      <UnknownKind kind={event.kind} />
      {event.delivered && <Badge tone="warn">Changed by Staple</Badge>}
      <RecordFlags half={event} />
    </>
  );
}
