// Keeps what a timeline shows in its URL, so that every view can be linked to and reloaded.

import { useMemo } from "react";
import { useSearch } from "wouter";
import { parseAttemptId } from "../api/attempt-id";
import type { Filter } from "./filter";

export interface View {
  session: string;
  filter: Filter;
  /** The id of the attempt whose row is open. */
  open: string | null;
}

export function useView(session: string): View {
  const search = useSearch();
  return useMemo(() => viewAt(session, search), [session, search]);
}

export function viewAt(session: string, search: string): View {
  const query = new URLSearchParams(search);
  const open = query.get("open") ?? "";
  return {
    session,
    filter: query.get("filter") === "problems" ? "problems" : "all",
    open: parseAttemptId(open)?.session === session ? open : null,
  };
}

export function addressOf({ session, filter, open }: View): string {
  const query = new URLSearchParams();
  if (filter !== "all") {
    query.set("filter", filter);
  }
  if (open !== null) {
    query.set("open", open);
  }
  const path = `/s/${encodeURIComponent(session)}`;
  return query.size === 0 ? path : `${path}?${query}`;
}

/** Where an attempt's row is open, in whichever session holds it. */
export function addressOfAttempt(id: string): string {
  const attempt = parseAttemptId(id);
  return attempt ? addressOf({ session: attempt.session, filter: "all", open: id }) : "/";
}
