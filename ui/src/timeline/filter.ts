// What a timeline can be narrowed by. The server does the matching.

import type { Attempt, Outcome } from "../api/model";

/** Named as the API's parameters are. A row has to meet every part that is given. */
export interface Filter {
  /** Only the rows that failed. */
  problems?: boolean;
  /** Only the rows of the problem with this id. */
  problem?: string;
  /** Lists the background rows too. The API always sends them, so this is no parameter of its. */
  background?: boolean;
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
export function isSearch({ problems, all, background, ...search }: Filter): boolean {
  return Object.values(search).some((part) => part !== undefined);
}

export function withoutSearch({ problems, all, background }: Filter): Filter {
  return { problems, all, background };
}

export function isListed(attempt: Attempt, filter: Filter): boolean {
  return !attempt.background || filter.background === true;
}

export function parseOutcome(text: string): Outcome | undefined {
  return Object.hasOwn(OUTCOME_NAMES, text) ? (text as Outcome) : undefined;
}

export function parseMilliseconds(text: string): number | undefined {
  const value = text.trim() === "" ? Number.NaN : Number(text);
  return Number.isFinite(value) && value >= 0 ? value : undefined;
}
