// Reads an attempt's halves and its curl command, and replays it.

import { useMutation, useQuery } from "@tanstack/react-query";
import { useEffect, useRef } from "react";
import { api } from "../api/client";
import { dataOf } from "../api/failure";
import type { Attempt, AttemptDetail, ReplayRequest } from "../api/model";

const LEAST_REST_MS = 2000;
const CHARACTERS_PER_MS_OF_REST = 50;

export async function readDetail(id: string, signal: AbortSignal): Promise<AttemptDetail> {
  const call = api.GET("/api/v1/attempts/{id}", { params: { path: { id } }, signal });
  // The client's types widen each header from a pair to an array.
  return (await dataOf(call)) as AttemptDetail;
}

/** The detail with its sealed secrets in place of `[redacted]`. Only its owner may read it. */
export async function readRevealed(id: string, signal: AbortSignal): Promise<AttemptDetail> {
  const params = { path: { id } };
  const call = api.GET("/api/v1/attempts/{id}/revealed", { params, signal, cache: "no-store" });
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
