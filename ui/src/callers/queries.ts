// Reads the agents whose credentials the running Staple holds for an instance.

import { skipToken, useQuery } from "@tanstack/react-query";
import { api } from "../api/client";
import { dataOf } from "../api/failure";
import type { AgentCaller } from "../api/model";

const REFRESH_MS = 3000;

/** The latest first. Undefined until they have been read, and without an instance. */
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
