// Keeps which report is shown, and for which client, in the URL.

import { useSearch } from "wouter/use-browser-location";
import { parseAttemptId } from "../api/attempt-id";
import { addressOf } from "../timeline/address";

export interface ReportView {
  session: string;
  /** The id of a report in the history. Without one, the tab follows the newest. */
  report?: string;
  /** Narrows the findings to those that this client's verdict rests on. */
  client?: string;
}

export function useReportView(session: string): ReportView {
  const query = new URLSearchParams(useSearch());
  return {
    session,
    report: query.get("report") || undefined,
    client: query.get("client") || undefined,
  };
}

export function addressOfReport({ session, report, client }: ReportView): string {
  const query = new URLSearchParams({ ...(report && { report }), ...(client && { client }) });
  const path = `${addressOf({ session })}/handshake`;
  return query.size === 0 ? path : `${path}?${query}`;
}

/** The URL that opens one of the probe's rows, which Activity hides by default. */
export function addressOfEvidence(id: string): string {
  const attempt = parseAttemptId(id);
  return attempt ? addressOf({ session: attempt.session, filter: { all: true }, open: id }) : "/";
}
