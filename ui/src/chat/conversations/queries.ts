// Lists, renames, deletes and exports conversations.

import { useQuery } from "@tanstack/react-query";
import { useChangeOf } from "../../api/change";
import { api } from "../../api/client";
import { saveFile } from "../../api/download";
import { dataOf } from "../../api/failure";
import { useReading } from "../../api/reading";
import { at, deleteConversation } from "./requests";

/** Another tab or `staple chat` may be talking too. */
const REFRESH_MS = 2000;

export const CONVERSATIONS_KEY = ["conversations"];

export function useConversations() {
  return useReading(
    useQuery({
      queryKey: CONVERSATIONS_KEY,
      queryFn: ({ signal }) => dataOf(api.GET("/api/v1/conversations", { signal })),
      refetchInterval: REFRESH_MS,
    }),
  );
}

export function useRename(id: string) {
  return useChangeOf(CONVERSATIONS_KEY, (title: string) =>
    dataOf(api.PATCH("/api/v1/conversations/{id}", { ...at(id), body: { title } })),
  );
}

export function useDelete(id: string, onDeleted: () => void) {
  return useChangeOf(CONVERSATIONS_KEY, () => deleteConversation(id).then(onDeleted));
}

export async function download(id: string, format: "markdown" | "json"): Promise<void> {
  const file = await dataOf(
    api.GET("/api/v1/conversations/{id}/export", {
      params: { path: { id }, query: { format } },
      parseAs: "blob",
    }),
  );
  saveFile(file, `staple-chat-${id}.${format === "json" ? "json" : "md"}`);
}
