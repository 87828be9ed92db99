// Reads and changes the providers, and asks each for its models.

import { skipToken, useQuery, useQueryClient } from "@tanstack/react-query";
import { useChangeOf } from "../../api/change";
import { api } from "../../api/client";
import { dataOf, successOf } from "../../api/failure";
import type { ProviderChanges } from "../../api/model";
import { useReading } from "../../api/reading";

const PROVIDERS_KEY = ["providers"];

const modelsKey = (id: string | undefined) => ["models", id];

export function useProviders() {
  return useReading(
    useQuery({
      queryKey: PROVIDERS_KEY,
      queryFn: ({ signal }) => dataOf(api.GET("/api/v1/providers", { signal })),
      refetchInterval: ({ state }) => state.error !== null && 2000,
    }),
  );
}

/** Lists a provider's models, which also tests the connection. Without an `id`, reads nothing. */
export function useModels(id: string | undefined) {
  return useQuery({
    queryKey: modelsKey(id),
    queryFn:
      id === undefined
        ? skipToken
        : ({ signal }) =>
            dataOf(api.GET("/api/v1/providers/{id}/models", { params: { path: { id } }, signal })),
    refetchOnWindowFocus: false,
  });
}

/** Without an `id`, the changes make a new provider. */
export function useChangeProvider(id?: string) {
  const queries = useQueryClient();
  return useChangeOf(PROVIDERS_KEY, async (body: ProviderChanges) => {
    if (id === undefined) {
      await successOf(api.POST("/api/v1/providers", { body }));
    } else {
      await successOf(api.PATCH("/api/v1/providers/{id}", { params: { path: { id } }, body }));
      void queries.resetQueries({ queryKey: modelsKey(id) });
    }
  });
}

export function useDeleteProvider(id: string) {
  return useChangeOf(PROVIDERS_KEY, () =>
    successOf(api.DELETE("/api/v1/providers/{id}", { params: { path: { id } } })),
  );
}
