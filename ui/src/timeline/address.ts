// Keeps what a timeline shows in its URL, so that every view can be linked to and reloaded.

import { useMemo } from "react";
import { useSearch } from "wouter/use-browser-location";
import { parseAttemptId } from "../api/attempt-id";
import type { Problem } from "../api/model";
import { type Filter, isSearch, parseMilliseconds, parseOutcome } from "./filter";

export interface View {
  session: string;
  filter: Filter;
  /** The id of the attempt whose row is open. */
  open: string | null;
  /** The problems are listed in place of their rows. */
  byCause?: boolean;
}

/** The filter keeps its identity while rows open and close, since a new one starts a new search. */
export function useView(session: string): View {
  const { filter, open, byCause } = viewAt(session, useSearch());
  const query = queryOf(filter).toString();
  const steadyFilter = useMemo(() => filterIn(new URLSearchParams(query)), [query]);
  return useMemo(
    () => ({ session, filter: steadyFilter, open, byCause }),
    [session, steadyFilter, open, byCause],
  );
}

export function viewAt(session: string, search: string): View {
  const query = new URLSearchParams(search);
  const filter = filterIn(query);
  const named = query.get("open") ?? "";
  const open = parseAttemptId(named)?.session === session ? named : null;
  // A search and an open row are about rows, so with either of them Problems lists the failed rows.
  const byCause = query.get("filter") === "problems" && open === null && !isSearch(filter);
  return { session, filter, open, byCause: byCause || undefined };
}

/** The address of a list of rows. */
export function addressOf({ session, filter = {}, open }: Partial<View> & Pick<View, "session">) {
  const query = queryOf(filter);
  if (open) {
    query.set("open", open);
  }
  const path = `/s/${encodeURIComponent(session)}`;
  return query.size === 0 ? path : `${path}?${query}`;
}

export function addressOfCauses(session: string): string {
  return `${addressOf({ session })}?filter=problems`;
}

/** Where one problem's rows are listed. */
export function addressOfProblem({ session, id }: Problem, open?: string): string {
  return addressOf({ session, filter: { problems: true, problem: id }, open });
}

/** Where an attempt's row is open, in whichever session holds it. */
export function addressOfAttempt(id: string): string {
  const attempt = parseAttemptId(id);
  return attempt ? addressOf({ session: attempt.session, open: id }) : "/";
}

function filterIn(query: URLSearchParams): Filter {
  const given = (name: keyof Filter) => query.get(name) || undefined;
  return {
    problems: ["problems", "failed"].includes(query.get("filter") ?? "") || undefined,
    problem: given("problem"),
    background: given("background") === "true" || undefined,
    all: given("all") === "true" || undefined,
    text: given("text"),
    client: given("client"),
    tool: given("tool"),
    method: given("method"),
    outcome: parseOutcome(given("outcome") ?? ""),
    slower_than_ms: parseMilliseconds(given("slower_than_ms") ?? ""),
  };
}

function queryOf({ problems, ...search }: Filter): URLSearchParams {
  const query = new URLSearchParams(problems ? { filter: "failed" } : {});
  for (const [name, value] of Object.entries(search)) {
    if (value !== undefined) {
      query.set(name, String(value));
    }
  }
  return query;
}
