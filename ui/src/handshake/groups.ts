// Gathers what a report repeats: the findings of one check, and the checks left out for one reason.

import type { CheckResult, Finding } from "../api/model";

type Several<Item> = [Item, ...Item[]];

export interface FindingGroup {
  /** These findings share a code, and with it a severity, a fix, clients and a source. */
  findings: Several<Finding>;
  /** Absent for a fixed finding whose check Staple no longer has. */
  check: CheckResult | undefined;
}

/** Keeps the order in which each key first occurs. */
export function groupBy<Item, Key>(items: Item[], keyOf: (item: Item) => Key) {
  const groups = new Map<Key, Several<Item>>();
  for (const item of items) {
    const key = keyOf(item);
    groups.set(key, [...(groups.get(key) ?? []), item]);
  }
  return [...groups];
}

/** New findings come first in their group, so that folding a long group does not hide them. */
export function groupFindings(findings: Finding[], checks: CheckResult[]): FindingGroup[] {
  return groupBy(findings, ({ code }) => code).map(([code, alike]) => ({
    findings: alike.sort((a, b) => Number(b.new) - Number(a.new)),
    check: checks.find((check) => check.code === code),
  }));
}

/**
 * Removes the check's rule from the end of a finding's message, since the group shows the rule
 * once.
 */
export function withoutRule(message: string, rule: string): string {
  const ending = `; ${rule}`;
  const endsInRule = message.slice(-ending.length).toLowerCase() === ending.toLowerCase();
  return endsInRule ? `${message.slice(0, -ending.length)}.` : message;
}
