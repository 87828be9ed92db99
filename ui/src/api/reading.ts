// The state of something that a page reads from the API, and may read again and again.

import type { UseQueryResult } from "@tanstack/react-query";
import { useState } from "react";

export interface Reading<Data> {
  data: Data | undefined;
  /** Why the last read failed. */
  error: Error | null;
  retry: () => void;
}

export function useReading<Data>({ data, error, refetch }: UseQueryResult<Data>): Reading<Data> {
  // A query without data forgets its error during each poll, which would make the page flicker.
  const [lastError, setLastError] = useState(error);
  if (error !== null && error !== lastError) {
    setLastError(error);
  }
  return { data, error: data === undefined ? lastError : error, retry: () => void refetch() };
}
