// An MCP's reports, newest first, each with its tally and what changed since the one before.

import { Link } from "wouter";
import type { ReportTally } from "../api/model";
import { Badge } from "../controls/Badge";
import { Icon } from "../controls/Icon";
import { Loaded } from "../controls/Loaded";
import { formatNumber } from "../format/quantities";
import { CalendarTime } from "../format/Time";
import { addressOfReport, type ReportView } from "./address";
import { useHistory } from "./queries";
import { Section } from "./Section";
import { describeTally, severitiesIn } from "./severities";

interface Props {
  instance: string;
  /** The ids of the report on the page, and of the MCP's newest. */
  shown: string;
  newest: string | null;
  view: ReportView;
}

export function History({ instance, shown, newest, view }: Props) {
  return (
    <Section title="History">
      <Loaded what="the history" reading={useHistory(instance, newest)}>
        {({ reports }) => (
          <ol className="max-h-120 divide-y divide-line overflow-y-auto rounded-lg border border-line">
            {reports.map(({ id, time, tally }) => {
              const [gravest] = severitiesIn(tally);
              return (
                <li key={id}>
                  <Link
                    href={addressOfReport({ ...view, report: id === newest ? undefined : id })}
                    aria-current={id === shown || undefined}
                    className={`flex gap-2 px-3 py-2 ${id === shown ? "bg-accent-wash" : "hover:bg-panel"}`}
                  >
                    <Icon
                      name={gravest?.icon ?? "dash"}
                      className={`mt-0.5 size-4 ${gravest?.colour ?? "text-muted"}`}
                    />
                    <span className="flex flex-col gap-0.5">
                      <span className="font-medium">{describeTally(tally)}</span>{" "}
                      <span className="text-xs text-muted">
                        <CalendarTime time={time} />
                        {tally.not_run > 0 && ` · ${formatNumber(tally.not_run)} not run`}
                      </span>{" "}
                      <Changes tally={tally} />
                    </span>
                  </Link>
                </li>
              );
            })}
          </ol>
        )}
      </Loaded>
    </Section>
  );
}

export function Changes({ tally }: { tally: ReportTally }) {
  return (
    <span className="flex gap-1.5 empty:hidden">
      {tally.fixed > 0 && <Badge tone="good">{formatNumber(tally.fixed)} fixed</Badge>}
      {tally.new > 0 && <Badge tone="accent">{formatNumber(tally.new)} new</Badge>}
    </span>
  );
}
