// Runs the probe on an MCP, with the options that last worked for it.

import { useIsMutating, useMutation, useQueryClient } from "@tanstack/react-query";
import { api } from "../api/client";
import { dataOf } from "../api/failure";
import type { ProbeRequest } from "../api/model";
import { usePick } from "../callers/picks";
import { useKeptObject } from "../kept/useKept";
import { SESSIONS_KEY } from "../sessions/queries";
import { reportKey } from "./queries";

export interface Run {
  options: ProbeRequest;
  mcpId: string;
  /** The picked agent, or undefined for the MCP's own credentials. */
  caller: string | undefined;
  pickCaller: (caller: string | undefined) => void;
  isPending: boolean;
  error: Error | null;
  start: (options: ProbeRequest) => void;
  forgetError: () => void;
}

/** `onReported` is called once the session names the new report, unless the tab was left. */
export function useRun(id: string, onReported: () => void): Run {
  const queries = useQueryClient();
  // Headers hold credentials, so they go to no storage and end with the page.
  const [lastOptions, keepOptions] = useKeptObject<ProbeRequest>({
    place: "memory",
    key: `staple.probe ${id}`,
  });
  const [caller, pickCaller] = usePick("probe", id);
  const mutationKey = ["probe", id];
  const { mutate, error, reset } = useMutation({
    mutationKey,
    mutationFn: (options: ProbeRequest) =>
      dataOf(
        api.POST("/api/v1/mcps/{id}/reports", {
          params: { path: { id } },
          body: { ...options, caller },
        }),
      ),
    onSuccess(report, options) {
      keepOptions(options);
      queries.setQueryData(reportKey(report.id), report);
      return queries.invalidateQueries({ queryKey: SESSIONS_KEY });
    },
  });
  // This also counts a run that began before a visit to another tab.
  const isPending = useIsMutating({ mutationKey }) > 0;
  return {
    options: lastOptions ?? {},
    mcpId: id,
    caller,
    pickCaller,
    isPending,
    error,
    start(options) {
      if (!isPending) {
        mutate(options, { onSuccess: onReported });
      }
    },
    forgetError: reset,
  };
}
