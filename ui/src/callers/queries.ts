// Reads the agents whose credentials the running Staple holds for an MCP.

import { skipToken, useQuery } from "@tanstack/react-query";
import { api } from "../api/client";
import { dataOf } from "../api/failure";
import type { AgentCaller } from "../api/model";

const REFRESH_MS = 3000;

/** The agents, most recently seen first. Undefined while loading, or if there is no `id`. */
export function useAgentCallers(id: string | null | undefined): AgentCaller[] | undefined {
  const { data } = useQuery({
    queryKey: ["callers", id],
    queryFn: id
      ? ({ signal }) =>
          dataOf(api.GET("/api/v1/mcps/{id}/callers", { params: { path: { id } }, signal }))
      : skipToken,
    refetchInterval: REFRESH_MS,
  });
  return data?.callers;
}
