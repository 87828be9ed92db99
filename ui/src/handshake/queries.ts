// Reads reports. A report never changes, and the session, which is polled, names the newest.

import { keepPreviousData, skipToken, useQuery } from "@tanstack/react-query";
import { api } from "../api/client";
import { dataOf, Unreachable } from "../api/failure";
import { useReading } from "../api/reading";

const RETRY_MS = 2000;

/** Query options: read once, and retry until Staple answers. The old data is shown meanwhile. */
const SETTLED = {
  staleTime: Infinity,
  placeholderData: keepPreviousData,
  refetchInterval: ({ state }: { state: { error: Error | null } }) =>
    state.error instanceof Unreachable && RETRY_MS,
};

export const reportKey = (id: string | null) => ["report", id];

export function useReport(id: string | null) {
  return useReading(
    useQuery({
      ...SETTLED,
      queryKey: reportKey(id),
      queryFn:
        id === null
          ? skipToken
          : ({ signal }) =>
              dataOf(api.GET("/api/v1/reports/{id}", { params: { path: { id } }, signal })),
    }),
  );
}

/** An MCP's reports, read again whenever `newest` changes. */
export function useHistory(id: string, newest: string | null) {
  return useReading(
    useQuery({
      ...SETTLED,
      queryKey: ["reports", id, newest],
      queryFn: ({ signal }) =>
        dataOf(api.GET("/api/v1/mcps/{id}/reports", { params: { path: { id } }, signal })),
    }),
  );
}
