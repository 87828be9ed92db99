// Asks what an import would do, once the typing has paused.

import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { api } from "../../api/client";
import { dataOf } from "../../api/failure";
import type { ImportRequest } from "../../api/model";

const PAUSE_MS = 200;

export function usePreview(request: ImportRequest) {
  const { data, error, isPlaceholderData } = useQuery({
    queryKey: ["import preview", request],
    async queryFn({ signal }) {
      // The next key aborts the signal, and the request is then never sent.
      await new Promise((resolve) => setTimeout(resolve, PAUSE_MS));
      const body = { ...request, dry_run: true };
      return dataOf(api.POST("/api/v1/mcps/import", { body, signal }));
    },
    placeholderData: keepPreviousData,
    // Cache nothing, since the query key holds the list's secrets.
    gcTime: 0,
  });
  return { outcome: data, error, current: !isPlaceholderData };
}
