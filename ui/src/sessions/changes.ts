// Renames, deletes, begins, imports and exports sessions.

import { useMutation, useQueryClient } from "@tanstack/react-query";
import { api } from "../api/client";
import { saveFile } from "../api/download";
import { dataOf, hasStatus, successOf } from "../api/failure";
import type { Session } from "../api/model";
import { SESSIONS_KEY } from "./queries";

const EXTENSIONS = { jsonl: "jsonl", har: "har", test: "test.json" };

export type ExportFormat = keyof typeof EXTENSIONS;

export function useRename({ id }: Session) {
  return useChange((name: string) =>
    dataOf(api.PATCH("/api/v1/sessions/{id}", { params: { path: { id } }, body: { name } })),
  );
}

export function useDelete() {
  return useChange(deleteSession);
}

export interface Undeleted {
  session: Session;
  error: Error;
}

/** Goes on past a failure, and answers with the sessions that remain. */
export function useDeleteSeveral() {
  return useChange(async (sessions: Session[]) => {
    const undeleted: Undeleted[] = [];
    for (const session of sessions) {
      await deleteSession(session.id).catch((error: Error) => {
        if (!hasStatus(error, 404)) {
          undeleted.push({ session, error });
        }
      });
    }
    return undeleted;
  });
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

export async function download(id: string, format: ExportFormat, signal?: AbortSignal) {
  const file = await dataOf(
    api.GET("/api/v1/sessions/{id}/export", {
      params: { path: { id }, query: { format } },
      parseAs: "blob",
      signal,
    }),
  );
  saveFile(file, `staple-${id}.${EXTENSIONS[format]}`);
}

export async function downloadAttempt(id: string, format: ExportFormat, signal: AbortSignal) {
  const file = await dataOf(
    api.GET("/api/v1/attempts/{id}/export", {
      params: { path: { id }, query: { format } },
      parseAs: "blob",
      signal,
    }),
  );
  saveFile(file, `staple-${id}.${EXTENSIONS[format]}`);
}

function deleteSession(id: string) {
  return successOf(api.DELETE("/api/v1/sessions/{id}", { params: { path: { id } } }));
}

function useChange<Input, Result>(mutationFn: (input: Input) => Promise<Result>) {
  const queries = useQueryClient();
  return useMutation({
    mutationFn,
    onSuccess: () => void queries.invalidateQueries({ queryKey: SESSIONS_KEY }),
  });
}
