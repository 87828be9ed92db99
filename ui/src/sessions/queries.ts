// Reads sessions, and keeps them fresh: any Staple process that shares the store may change them.

import { useQuery } from "@tanstack/react-query";
import { api } from "../api/client";
import { dataOf } from "../api/failure";
import type { Session } from "../api/model";
import { useReading } from "../api/reading";

const REFRESH_MS = 2000;

export const SESSIONS_KEY = ["sessions"];

export function useSessions() {
  return usePolled(SESSIONS_KEY, (signal) => dataOf(api.GET("/api/v1/sessions", { signal })));
}

export function useSession(id: string) {
  return usePolled([...SESSIONS_KEY, id], (signal) =>
    dataOf(api.GET("/api/v1/sessions/{id}", { params: { path: { id } }, signal })),
  );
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
