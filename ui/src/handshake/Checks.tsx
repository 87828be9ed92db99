// The checks themselves: those that could not run, by reason, and all of them, by area.

import type { CheckResult, CheckStatus } from "../api/model";
import { Disclosure } from "../controls/Disclosure";
import { Icon, type IconName } from "../controls/Icon";
import { formatCount } from "../format/quantities";
import { groupBy } from "./groups";
import { FramedList, Section } from "./Section";

/** The statuses, in the order in which an area's counts are given. */
const STATUSES: Record<CheckStatus, { name: string; icon: IconName; colour: string }> = {
  failed: { name: "failed", icon: "cross", colour: "text-bad" },
  not_run: { name: "not run", icon: "unknown", colour: "text-warn" },
  passed: { name: "passed", icon: "check", colour: "text-good" },
  not_applicable: { name: "not applicable", icon: "dash", colour: "text-muted" },
};

export function ChecksNotRun({ checks }: { checks: CheckResult[] }) {
  const notRun = checks.filter(({ status }) => status === "not_run");
  return (
    notRun.length > 0 && (
      <Section
        title="Not run"
        mark={STATUSES.not_run}
        note="The probe could not run these checks, so they have neither passed nor failed"
      >
        <FramedList>
          {groupBy(notRun, ({ reason }) => reason).map(([reason, alike]) => (
            <li key={reason}>
              <Disclosure
                summary={
                  <>
                    <span className="text-sm">{reason}</span>
                    <span className="ml-auto shrink-0 text-muted">
                      {alike.length === 1 ? (
                        <code>{alike[0].code}</code>
                      ) : (
                        formatCount(alike.length, "check")
                      )}
                    </span>
                  </>
                }
              >
                <CheckList checks={alike.map((check) => ({ ...check, reason: null }))} />
              </Disclosure>
            </li>
          ))}
        </FramedList>
      </Section>
    )
  );
}

export function AllChecks({ checks }: { checks: CheckResult[] }) {
  return (
    <Section title="All checks" note={`${formatCount(checks.length, "check")}, by area`}>
      <FramedList>
        {groupBy(checks, ({ area }) => area).map(([area, alike]) => (
          <li key={area}>
            <Disclosure
              summary={
                <>
                  <span className="text-sm">{area}</span>
                  <StatusCounts checks={alike} />
                </>
              }
            >
              <CheckList checks={alike} />
            </Disclosure>
          </li>
        ))}
      </FramedList>
    </Section>
  );
}

function StatusCounts({ checks }: { checks: CheckResult[] }) {
  return (
    <span className="ml-auto flex shrink-0 gap-3 tabular-nums">
      {Object.entries(STATUSES).map(([status, { name, icon, colour }]) => {
        const count = checks.filter((check) => check.status === status).length;
        return (
          count > 0 && (
            <span key={status} className={`flex items-center gap-1 ${colour}`}>
              <Icon name={icon} className="size-3" />
              {count} <span className="max-md:sr-only">{name}</span>
            </span>
          )
        );
      })}
    </span>
  );
}

function CheckList({ checks }: { checks: CheckResult[] }) {
  return (
    <ul className="flex flex-col gap-2 border-t border-line bg-panel px-3 py-2">
      {checks.map(({ code, status, rule, reason }) => {
        const { name, icon, colour } = STATUSES[status];
        return (
          <li key={code} className="flex gap-x-3 max-md:flex-col">
            <span className={`flex h-5 w-28 shrink-0 items-center gap-1.5 text-xs ${colour}`}>
              <Icon name={icon} className="size-3.5" />
              {name}
            </span>
            <p className="min-w-0">
              <code className="mr-1 text-xs font-semibold">{code}</code> {rule}{" "}
              {reason && <span className="block text-muted">{reason}</span>}
            </p>
          </li>
        );
      })}
    </ul>
  );
}
