// Checks a tool's parameters against its schema, and reads and changes its saved calls.

import { keepPreviousData, useMutation, useQuery, useQueryClient } from "@tanstack/react-query";
import { api } from "../../api/client";
import { exactBody } from "../../api/exact";
import { dataOf, successOf } from "../../api/failure";
import type { Mcp } from "../../api/model";
import { useSettled } from "../../controls/useSettled";
import { type Warning, warningAt } from "../../form/warnings";

/**
 * If the validation request fails there are no warnings, since warnings never stop a call anyway.
 */
export function useWarnings(mcp: Mcp, tool: string, params: string): Warning[] {
  const settled = useSettled(params);
  const { data } = useQuery({
    queryKey: ["playground", mcp.id, "violations", mcp.tools_refreshed_at, tool, settled],
    queryFn: ({ signal }) =>
      dataOf(
        api.POST("/api/v1/mcps/{id}/tools/{tool}/validate", {
          params: { path: { id: mcp.id, tool } },
          ...exactBody(`{"params":${settled}}`),
          signal,
        }),
      ),
    placeholderData: keepPreviousData,
    gcTime: 0,
  });
  return data?.violations.map(warningAt) ?? [];
}

export function useSavedCalls(id: string, tool: string) {
  const queries = useQueryClient();
  const queryKey = ["playground", id, "saved calls"];
  const onSettled = () => queries.invalidateQueries({ queryKey });
  const params = { path: { id } };
  const { data } = useQuery({
    queryKey,
    queryFn: ({ signal }) => dataOf(api.GET("/api/v1/mcps/{id}/saved-calls", { params, signal })),
    staleTime: 5000,
  });
  const save = useMutation({
    mutationFn: (call: { name: string; params: string }) =>
      dataOf(api.POST("/api/v1/mcps/{id}/saved-calls", { params, body: { ...call, tool } })),
    onSettled,
  });
  const remove = useMutation({
    mutationFn: (saved: string) =>
      successOf(
        api.DELETE("/api/v1/mcps/{id}/saved-calls/{saved}", { params: { path: { id, saved } } }),
      ),
    onSettled,
  });
  return { saved: data?.saved_calls.filter((each) => each.tool === tool) ?? [], save, remove };
}
