// Reads an attempt's halves and its curl command, replays it and marks it.

import { useMutation, useQuery, useQueryClient } from "@tanstack/react-query";
import { useEffect, useRef, useState } from "react";
import { api } from "../api/client";
import { dataOf, successOf } from "../api/failure";
import type { Attempt, AttemptDetail, ReplayRequest } from "../api/model";
import { SESSIONS_KEY } from "../sessions/queries";

const LEAST_REST_MS = 2000;
const CHARACTERS_PER_MS_OF_REST = 50;

export async function readDetail(id: string, signal: AbortSignal): Promise<AttemptDetail> {
  const call = api.GET("/api/v1/attempts/{id}", { params: { path: { id } }, signal });
  // The client's types widen each header from a pair to an array.
  return (await dataOf(call)) as AttemptDetail;
}

/** The detail of a row, read again whenever the row changes, and with `poll` from time to time. */
export function useAttemptDetail({ id, revision }: Attempt, { poll = false } = {}) {
  const query = useQuery({
    queryKey: ["attempts", id],
    queryFn: ({ signal }) => readDetail(id, signal),
    // Payloads can be huge, so they are neither kept after the row closes nor read without cause.
    gcTime: 0,
    refetchOnWindowFocus: false,
    refetchInterval: ({ state }) => poll && state.data !== undefined && restAfter(state.data),
  });

  // One read at a time: restarting on every change would starve a call that reports progress fast.
  const { isFetching, refetch } = query;
  const requestedRevision = useRef(revision);
  useEffect(() => {
    if (!isFetching && requestedRevision.current !== revision) {
      requestedRevision.current = revision;
      void refetch();
    }
  }, [isFetching, refetch, revision]);

  return query;
}

function restAfter({ sent, came_back, between }: AttemptDetail): number {
  const size = [sent, came_back, ...between].reduce(
    (sum, half) => sum + ((half?.body ?? half?.body_base64)?.length ?? 0),
    0,
  );
  return Math.max(LEAST_REST_MS, size / CHARACTERS_PER_MS_OF_REST);
}

export async function readCurlCommand(id: string): Promise<string> {
  const call = api.GET("/api/v1/attempts/{id}/curl", { params: { path: { id } } });
  return (await dataOf(call)).command;
}

/** Fires the attempt again. `onEnded` gets the replay's own attempt, whatever its outcome. */
export function useReplay(id: string, onEnded: (replay: Attempt) => void) {
  return useMutation({
    mutationFn: (body: ReplayRequest) =>
      dataOf(api.POST("/api/v1/attempts/{id}/replay", { params: { path: { id } }, body })),
    onSuccess: onEnded,
  });
}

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
