// Makes a change through the API, and then rereads the queries that the change affects.

import { useMutation, useQueryClient } from "@tanstack/react-query";

/** The mutation stays pending until the reread ends, so that no control flicks back meanwhile. */
export function useChangeOf<Result, Input = void>(
  queryKey: string[],
  mutationFn: (input: Input) => Promise<Result>,
  mutationKey?: string[],
) {
  const queries = useQueryClient();
  return useMutation({
    mutationKey,
    mutationFn,
    onSettled: () => queries.invalidateQueries({ queryKey }),
  });
}
