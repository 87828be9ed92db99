// Renames, deletes, begins, imports and exports sessions.

import { useMutation, useQueryClient } from "@tanstack/react-query";
import { api } from "../api/client";
import { dataOf, successOf } from "../api/failure";
import type { Session } from "../api/model";
import { SESSIONS_KEY } from "./queries";

export type ExportFormat = "jsonl" | "har";

/** Long enough for any browser to have begun saving the file. */
const DOWNLOAD_KEPT_MS = 60_000;

export function useRename({ id }: Session) {
  return useChange((name: string) =>
    dataOf(api.PATCH("/api/v1/sessions/{id}", { params: { path: { id } }, body: { name } })),
  );
}

export function useDelete() {
  return useChange((id: string) =>
    successOf(api.DELETE("/api/v1/sessions/{id}", { params: { path: { id } } })),
  );
}

export function useNewSession() {
  return useChange((mcp_id: string) => dataOf(api.POST("/api/v1/sessions", { body: { mcp_id } })));
}

export function useImport() {
  return useChange((file: File) =>
    dataOf(
      api.POST("/api/v1/imports", {
        params: { query: { file_name: file.name } },
        headers: { "Content-Type": "application/octet-stream" },
        // The client's types take only a string, but a file is sent without being read first.
        body: "",
        bodySerializer: () => file,
      }),
    ),
  );
}

/** Saves a session as a file. A plain link would not do, since it cannot carry the token. */
export async function download({ id }: Session, format: ExportFormat, signal: AbortSignal) {
  const file = await dataOf(
    api.GET("/api/v1/sessions/{id}/export", {
      params: { path: { id }, query: { format } },
      parseAs: "blob",
      signal,
    }),
  );
  const link = document.createElement("a");
  link.href = URL.createObjectURL(file);
  link.download = `staple-${id}.${format}`;
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), DOWNLOAD_KEPT_MS);
}

function useChange<Input, Result>(mutationFn: (input: Input) => Promise<Result>) {
  const queries = useQueryClient();
  return useMutation({
    mutationFn,
    onSuccess: () => void queries.invalidateQueries({ queryKey: SESSIONS_KEY }),
  });
}
