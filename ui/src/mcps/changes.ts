// Everything that the set-up pages change: servers, MCPs, sign-ins and cached tools.

import { type MutationState, useMutationState } from "@tanstack/react-query";
import { useChangeOf } from "../api/change";
import { api } from "../api/client";
import { dataOf, successOf } from "../api/failure";
import type { ImportRequest, McpChanges, ServerChanges } from "../api/model";
import { MCPS_KEY } from "./queries";

const FETCH_TOOLS_KEY = ["fetch tools"];

const at = (id: string) => ({ params: { path: { id } } });

/** Without an `id`, the changes make a new server. */
export function useChangeServer(id?: string) {
  return useChange((body: ServerChanges) =>
    id === undefined
      ? addServer(body)
      : dataOf(api.PATCH("/api/v1/servers/{id}", { ...at(id), body })),
  );
}

/** `server` is the id of a server in the catalog, or the fields of a new server. */
export function useAddMcp() {
  return useChange(async ({ server, name }: { server: string | ServerChanges; name?: string }) => {
    const server_id = typeof server === "string" ? server : (await addServer(server)).id;
    return dataOf(api.POST("/api/v1/mcps", { body: { server_id, name } }));
  });
}

export function useChangeMcp(id: string) {
  return useChange((body: McpChanges) =>
    dataOf(api.PATCH("/api/v1/mcps/{id}", { ...at(id), body })),
  );
}

export function useDelete(from: "servers" | "mcps") {
  return useChange((id: string) => successOf(api.DELETE(`/api/v1/${from}/{id}`, at(id))));
}

export function useSignIn(id: string) {
  return useChange(() => dataOf(api.POST("/api/v1/mcps/{id}/sign-in", at(id))));
}

/** Cancels a sign-in that is waiting. An earlier sign-in goes on working. */
export function useCancelSignIn(id: string) {
  return useChange(() => dataOf(api.POST("/api/v1/mcps/{id}/sign-in/cancel", at(id))));
}

export function useDisconnect(id: string) {
  return useChange(() => dataOf(api.DELETE("/api/v1/mcps/{id}/sign-in", at(id))));
}

export function useChangeTunnel(id: string, how: "rotate" | "revoke") {
  return useChange(() => dataOf(api.POST(`/api/v1/mcps/{id}/tunnel/${how}`, at(id))));
}

export function useImportMcps() {
  return useChange((body: ImportRequest) => dataOf(api.POST("/api/v1/mcps/import", { body })));
}

interface ToolFetch {
  id: string;
  /** An agent whose credentials to use in place of the MCP's own. */
  caller?: string;
}

export function useFetchTools() {
  return useChange(
    ({ id, caller }: ToolFetch) =>
      successOf(
        api.POST("/api/v1/mcps/{id}/tools/refresh", {
          ...at(id),
          body: { caller },
          parseAs: "text",
        }),
      ),
    FETCH_TOOLS_KEY,
  );
}

/** The state of the latest fetch of an MCP's tools, whichever page began the fetch. */
export function useLatestFetch(id: string) {
  const fetches = useMutationState<MutationState<unknown, Error, ToolFetch>>({
    filters: { mutationKey: FETCH_TOOLS_KEY },
  });
  return fetches.findLast(({ variables }) => variables?.id === id);
}

function addServer(body: ServerChanges) {
  return dataOf(api.POST("/api/v1/servers", { body }));
}

function useChange<Result, Input = void>(
  mutationFn: (input: Input) => Promise<Result>,
  mutationKey?: string[],
) {
  return useChangeOf(MCPS_KEY, mutationFn, mutationKey);
}
