// Reads sessions, and keeps them fresh: any Staple process that shares the store may change them.

import { useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { api } from "../api/client";
import { dataOf } from "../api/failure";

const REFRESH_MS = 2000;

export function useSessions() {
  return usePolled(["sessions"], (signal) => dataOf(api.GET("/api/v1/sessions", { signal })));
}

export function useSession(id: string) {
  return usePolled(["sessions", id], (signal) =>
    dataOf(api.GET("/api/v1/sessions/{id}", { params: { path: { id } }, signal })),
  );
}

function usePolled<Data>(queryKey: string[], read: (signal: AbortSignal) => Promise<Data>) {
  const { data, error, refetch } = useQuery({
    queryKey,
    queryFn: ({ signal }) => read(signal),
    refetchInterval: REFRESH_MS,
  });
  // A query without data forgets its error during each poll, which would make the page flicker.
  const [lastError, setLastError] = useState(error);
  if (error !== null && error !== lastError) {
    setLastError(error);
  }
  return { data, error: data === undefined ? lastError : error, retry: () => void refetch() };
}
