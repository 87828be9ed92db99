// Reads and answers access requests, reads and revokes grants, and opens and closes endpoints.

import { useMutation, useQuery } from "@tanstack/react-query";
import { useChangeOf } from "../api/change";
import { api } from "../api/client";
import { dataOf, hasStatus, successOf } from "../api/failure";
import { useReading } from "../api/reading";
import { MCPS_KEY } from "../mcps/queries";

const REFRESH_MS = 2000;

/**
 * Nested under the MCPs' query key, since closing an endpoint or deleting an MCP ends grants.
 */
const GRANTS_KEY = [...MCPS_KEY, "grants"];

const at = (id: string) => ({ params: { path: { id } } });

/** Polls the request until it is gone, since Staple's clock decides when it expires. */
export function useAccessRequest(id: string) {
  return useReading(
    useQuery({
      queryKey: ["access requests", id],
      queryFn: ({ signal }) =>
        dataOf(api.GET("/api/v1/access-requests/{id}", { ...at(id), signal })),
      refetchInterval: ({ state }) => !hasStatus(state.error, 404) && REFRESH_MS,
    }),
  );
}

/** Answers, and then leaves for the app. Back does not return to a request that is spent. */
export function useAnswer(id: string) {
  return useMutation({
    mutationFn: (body: { approved: boolean; mcp_ids?: string[] }) =>
      dataOf(api.POST("/api/v1/access-requests/{id}/answer", { ...at(id), body })),
    onSuccess: ({ redirect_url }) => location.replace(redirect_url),
  });
}

export type Answering = ReturnType<typeof useAnswer>;

export function useGrants() {
  return useReading(
    useQuery({
      queryKey: GRANTS_KEY,
      queryFn: ({ signal }) => dataOf(api.GET("/api/v1/grants", { signal })),
      refetchInterval: REFRESH_MS,
    }),
  );
}

export function useRevoke(id: string, onRevoked: () => void) {
  return useChangeOf(GRANTS_KEY, async () => {
    await successOf(api.DELETE("/api/v1/grants/{id}", at(id)));
    onRevoked();
  });
}

export function useSetEndpoint(mcpId: string) {
  return useChangeOf(MCPS_KEY, (open: boolean) =>
    open
      ? dataOf(api.POST("/api/v1/mcps/{id}/endpoint", at(mcpId)))
      : dataOf(api.DELETE("/api/v1/mcps/{id}/endpoint", at(mcpId))),
  );
}
