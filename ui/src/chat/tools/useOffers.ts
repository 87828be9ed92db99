// Reads every MCP and its cached tools, and joins them with the user's selection.

import { useQueries } from "@tanstack/react-query";
import type { Reading } from "../../api/reading";
import { toolNamesQuery, useMcps } from "../../mcps/queries";
import { type Offer, offerOf } from "./offers";
import { useSelection } from "./selection";

export function useOffers(): Reading<Offer[]> {
  const { selection } = useSelection();
  const { data, error, retry } = useMcps();
  const lists = useQueries({
    queries: (data?.mcps ?? []).map((mcp) => ({
      ...toolNamesQuery(mcp),
      enabled: Boolean(mcp.tools),
      // A list has a new key whenever it has been fetched anew.
      staleTime: Number.POSITIVE_INFINITY,
    })),
  });
  return {
    data: data?.mcps.map((mcp, index) => offerOf(mcp, lists[index]?.data, selection[mcp.id])),
    error: error ?? lists.find((list) => list.error)?.error ?? null,
    retry,
  };
}
