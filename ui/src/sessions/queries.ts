// Reads sessions, and keeps them fresh: any Staple process that shares the store may change them.

import { keepPreviousData, useQuery, useQueryClient } from "@tanstack/react-query";
import { useEffect } from "react";
import { api } from "../api/client";
import { dataOf } from "../api/failure";
import type { Session } from "../api/model";
import { useReading } from "../api/reading";

const REFRESH_MS = 2000;

export const SESSIONS_KEY = ["sessions"];

/** `all` includes the one-off sessions. */
export function useSessions(all: boolean) {
  return useReading(
    useQuery({
      queryKey: [...SESSIONS_KEY, { all }],
      queryFn: ({ signal }) =>
        dataOf(api.GET("/api/v1/sessions", { params: { query: { all } }, signal })),
      refetchInterval: REFRESH_MS,
      placeholderData: keepPreviousData,
    }),
  );
}

export function useSession(id: string) {
  return usePolled([...SESSIONS_KEY, id], (signal) =>
    dataOf(api.GET("/api/v1/sessions/{id}", { params: { path: { id } }, signal })),
  );
}

/** Reads a session ahead of its next poll, when it is known to have changed. */
export function useRereadSession(id: string, hasChanged: boolean): void {
  const queries = useQueryClient();
  useEffect(() => {
    if (hasChanged) {
      void queries.invalidateQueries({ queryKey: [...SESSIONS_KEY, id] });
    }
  }, [queries, id, hasChanged]);
}

export function useSnippets({ id }: Session) {
  return usePolled(["snippets", id], (signal) =>
    dataOf(api.GET("/api/v1/sessions/{id}/snippets", { params: { path: { id } }, signal })),
  );
}

function usePolled<Data>(queryKey: string[], read: (signal: AbortSignal) => Promise<Data>) {
  return useReading(
    useQuery({ queryKey, queryFn: ({ signal }) => read(signal), refetchInterval: REFRESH_MS }),
  );
}
