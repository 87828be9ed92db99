// A change made through the API, after which what it affects is read again.

import { useMutation, useQueryClient } from "@tanstack/react-query";

/** It is pending until the pages show it, so that no control flicks back meanwhile. */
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
