// What an import does, or would do, with each entry of a list.

import { Link } from "wouter";
import type { ImportOutcome } from "../../api/model";
import { Badge, type Tone } from "../../controls/Badge";
import { addressFor, EDIT } from "../address";

type Entry = ImportOutcome["entries"][number];

const STATUSES: Record<Entry["status"], { tone: Tone; before: string; after: string }> = {
  added: { tone: "good", before: "New", after: "Added" },
  known: { tone: "neutral", before: "Already here", after: "Already here" },
  skipped: { tone: "warn", before: "Will be skipped", after: "Skipped" },
};

/** `stored` says that the import has happened. */
export function Entries({ entries, stored }: { entries: Entry[]; stored: boolean }) {
  return (
    <ul aria-label="Entries" className="divide-y divide-line rounded-lg border border-line">
      {entries.map(({ name, status, reason, notes, target, mcp_id }, index) => (
        // biome-ignore lint/suspicious/noArrayIndexKey: a list may use a name twice.
        <li key={index} className="flex flex-col gap-0.5 px-3 py-2 wrap-anywhere">
          <div className="flex items-start justify-between gap-3">
            {stored && mcp_id !== null ? (
              <Link href={addressFor(EDIT, mcp_id)} className="link font-semibold">
                {name}
              </Link>
            ) : (
              <span className="font-semibold">{name}</span>
            )}
            <Badge tone={STATUSES[status].tone}>
              {STATUSES[status][stored ? "after" : "before"]}
            </Badge>
          </div>
          {target !== null && <code className="text-xs text-muted">{target}</code>}
          {reason !== null && <p className="text-warn">{reason}</p>}
          {[...new Set(notes)].map((note) => (
            <p key={note} className="text-xs text-muted">
              {note}
            </p>
          ))}
        </li>
      ))}
    </ul>
  );
}
