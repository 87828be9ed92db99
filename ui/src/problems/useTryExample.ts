// Replays a problem's example, once the user has agreed if its tool is destructive.

import { useMutation } from "@tanstack/react-query";
import { useState } from "react";
import { readDetail, useReplay } from "../attempt/queries";

export function useTryExample(example: string) {
  const replay = useReplay(example);
  const [asking, setAsking] = useState(false);
  // Only a row's detail says whether its tool is destructive.
  const check = useMutation({
    mutationFn: async () => (await readDetail(example)).destructive,
    onSuccess: (destructive) => (destructive ? setAsking(true) : replay.mutate({})),
  });
  return {
    asking,
    busy: check.isPending || replay.isPending,
    error: check.error ?? replay.error,
    outcome: replay.data,
    begin: () => check.mutate(),
    cancel: () => setAsking(false),
    confirm() {
      setAsking(false);
      replay.mutate({});
    },
  };
}
