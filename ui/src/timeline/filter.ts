// What a timeline can be narrowed by. The server does the matching.

import type { Attempt, Outcome } from "../api/model";

/** Named as the API's parameters are. A row has to meet every part that is given. */
export interface Filter {
  problems?: boolean;
  /** Includes the probe's rows, which are otherwise left out. */
  all?: boolean;
  text?: string;
  client?: string;
  tool?: string;
  method?: string;
  outcome?: Outcome;
  slower_than_ms?: number;
}

export const OUTCOME_NAMES: Record<Outcome, string> = {
  ok: "Worked",
  failed: "Broke",
  benign: "Handled or declined",
  pending: "Still running",
  cancelled: "Cancelled",
};

/** Whether the filter narrows the rows further than All or Problems does. */
export function isSearch({ problems, all, ...search }: Filter): boolean {
  return Object.values(search).some((part) => part !== undefined);
}

export function withoutSearch({ problems, all }: Filter): Filter {
  return { problems, all };
}

/**
 * A background row (`supporting`), such as a replay's handshake, is listed only if it went wrong.
 */
export function isListed(attempt: Attempt): boolean {
  return attempt.problem || !attempt.supporting;
}

export function parseOutcome(text: string): Outcome | undefined {
  return Object.hasOwn(OUTCOME_NAMES, text) ? (text as Outcome) : undefined;
}

export function parseMilliseconds(text: string): number | undefined {
  const value = text.trim() === "" ? Number.NaN : Number(text);
  return Number.isFinite(value) && value >= 0 ? value : undefined;
}
