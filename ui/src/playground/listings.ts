// Reads what a server offers: its tools from Staple's cache, and its resources and prompts live.

import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { useEffect, useEffectEvent, useMemo } from "react";
import { api } from "../api/client";
import { ApiError, dataOf } from "../api/failure";
import type { Mcp } from "../api/model";
import { useFetchTools, useLatestFetch } from "../mcps/changes";
import { Json } from "../payload/json/value";
import { keyOf, type List, type Selection } from "./address";
import { ask } from "./call/requests";
import { useCaller } from "./caller";

export interface Entry extends Selection {
  title: string | undefined;
  description: string | undefined;
  /** The entry's JSON, as the server gave it. */
  definition: Json;
}

export interface Listing {
  /** Undefined until the list has been fetched once. */
  entries: Entry[] | undefined;
  refreshedAt: string | null;
  refreshing: boolean;
  /** Why the latest fetch failed. */
  error: Error | null;
  refresh: () => void;
}

/**
 * For each kind of entry: the result's member that holds the list, and the member that names an
 * entry.
 */
const MEMBERS = {
  tool: ["tools", "name"],
  resource: ["resources", "uri"],
  template: ["resourceTemplates", "uriTemplate"],
  prompt: ["prompts", "name"],
} as const;

const METHODS = {
  resource: "resources/list",
  template: "resources/templates/list",
  prompt: "prompts/list",
} as const;

const METHOD_NOT_FOUND = "-32601";

/** Asking a server makes rows in its timeline, so only the `wanted` lists are asked for. */
export function useListings(mcp: Mcp, wanted: List[]): Record<List, Listing> {
  return {
    Tools: useTools(mcp),
    Resources: useLive(mcp, ["template", "resource"], wanted.includes("Resources")),
    Prompts: useLive(mcp, ["prompt"], wanted.includes("Prompts")),
  };
}

function useTools({ id, tools_refreshed_at: refreshedAt }: Mcp): Listing {
  const cached = useQuery({
    queryKey: ["playground", id, "tools", refreshedAt],
    enabled: refreshedAt !== null,
    queryFn: ({ signal }) =>
      dataOf(
        api.GET("/api/v1/mcps/{id}/tools", { params: { path: { id } }, parseAs: "text", signal }),
      ),
    placeholderData: keepPreviousData,
    gcTime: 0,
  });
  const entries = useMemo(
    () => (cached.data === undefined ? undefined : entriesIn(Json.read(cached.data), "tool")),
    [cached.data],
  );

  const { mutate } = useFetchTools();
  const latest = useLatestFetch(id);
  const fetching = latest?.status === "pending";
  const caller = useCaller(id);
  const refresh = () => void (fetching || mutate({ id, caller }));
  const fetchUnasked = useEffectEvent(refresh);
  useEffect(() => {
    if (refreshedAt === null) {
      fetchUnasked();
    }
  }, [refreshedAt]);

  // Fetch again if the last fetch failed as another caller, since the user picks one to get past
  // that.
  const failedAsAnother = latest?.status === "error" && latest.variables?.caller !== caller;
  useEffect(() => {
    if (failedAsAnother) {
      fetchUnasked();
    }
  }, [failedAsAnother]);

  const error = latest?.error ?? cached.error;
  return { entries, refreshedAt, refreshing: fetching || cached.isPlaceholderData, error, refresh };
}

function useLive({ id }: Mcp, kinds: (keyof typeof METHODS)[], enabled: boolean): Listing {
  const caller = useCaller(id);
  const { data, dataUpdatedAt, isFetching, error, refetch } = useQuery({
    queryKey: ["playground", id, kinds, caller],
    enabled,
    async queryFn({ signal }) {
      const entries: Entry[][] = [];
      for (const kind of kinds) {
        const request = { method: METHODS[kind], params: "{}", caller };
        const { result, error, code, reply } = await ask(id, request, signal);
        if (error !== undefined && reply?.get("code")?.text !== METHOD_NOT_FOUND) {
          throw new ApiError(200, error, code);
        }
        entries.push(entriesIn(result, kind));
      }
      return entries.flat();
    },
    staleTime: Number.POSITIVE_INFINITY,
    gcTime: 0,
    refetchOnWindowFocus: false,
    structuralSharing: false,
  });
  return {
    entries: data,
    refreshedAt: data ? new Date(dataUpdatedAt).toISOString() : null,
    refreshing: isFetching,
    error,
    refresh: () => void refetch({ cancelRefetch: false }),
  };
}

/** A name that is listed twice can only mean one thing to a call, and so comes once. */
function entriesIn(result: Json | undefined, kind: Selection["kind"]): Entry[] {
  const [list, naming] = MEMBERS[kind];
  const entries = (result?.get(list)?.items ?? []).flatMap((definition) => {
    const string = (member: string) => definition.get(member)?.string;
    const name = string(naming);
    const title = string("title") ?? (naming === "name" ? undefined : string("name"));
    return name === undefined
      ? []
      : { kind, name, title, description: string("description"), definition };
  });
  return [...new Map(entries.map((entry) => [keyOf(entry), entry])).values()];
}
