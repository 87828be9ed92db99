// Sets and clears the marks of an attempt.

import { useMutation, useQueryClient } from "@tanstack/react-query";
import { useState } from "react";
import { api } from "../api/client";
import { successOf } from "../api/failure";
import type { AttemptDetail } from "../api/model";
import { SESSIONS_KEY } from "../sessions/queries";

/** One mark of an attempt. It shows the user's choice at once, and takes it back if that fails. */
export function useMark({ attempt, marks }: AttemptDetail, mark: "kept" | "replay_on_save") {
  const [chosen, setChosen] = useState<boolean | null>(null);
  const at = { params: { path: { id: attempt.id, mark } } };
  const queries = useQueryClient();
  const change = useMutation({
    // One at a time, so that the last click is the one that holds.
    scope: { id: `${attempt.id} ${mark}` },
    mutationFn: (on: boolean) =>
      successOf(
        on
          ? api.PUT("/api/v1/attempts/{id}/marks/{mark}", at)
          : api.DELETE("/api/v1/attempts/{id}/marks/{mark}", at),
      ),
    onSuccess: () => queries.invalidateQueries({ queryKey: SESSIONS_KEY }),
  });
  return {
    isOn: chosen ?? marks.includes(mark),
    isSaving: change.isPending,
    error: change.error,
    set(on: boolean) {
      setChosen(on);
      change.mutate(on, { onError: () => setChosen(!on) });
    },
  };
}

export type Marking = ReturnType<typeof useMark>;
