// Reads a session's problems, keeps them up with the live feed, and marks one as expected.

import { useInfiniteQuery, useMutation, useQueryClient } from "@tanstack/react-query";
import { useMemo } from "react";
import { api } from "../api/client";
import { dataOf, successOf } from "../api/failure";
import type { Problem } from "../api/model";
import { type Reading, useReading } from "../api/reading";

const PAGE_PROBLEMS = 1000;
/** The pause between two reads while the problems keep changing. */
const REST_MS = 300;
const RETRY_MS = 2000;

const problemsKey = (session: string): string[] => ["problems", session];

/** By id, in the API's order. */
export type ProblemsById = ReadonlyMap<string, Problem>;

export interface Problems extends Reading<ProblemsById> {
  /** Null once the last page has been read. */
  readMore: (() => void) | null;
}

/** `revision` is the feed's `problems_revision`. The list is read again until it is that new. */
export function useProblems(session: string, revision: number): Problems {
  const query = useInfiniteQuery({
    queryKey: problemsKey(session),
    initialPageParam: 0,
    queryFn: ({ pageParam: offset, signal }) =>
      dataOf(
        api.GET("/api/v1/sessions/{id}/problems", {
          params: { path: { id: session }, query: { all: true, offset, limit: PAGE_PROBLEMS } },
          signal,
        }),
      ),
    getNextPageParam: ({ next }) => next,
    refetchInterval({ state: { data, error } }) {
      const isBehind = (data?.pages[0]?.counts.problems_revision ?? revision) < revision;
      return error ? RETRY_MS : isBehind && REST_MS;
    },
  });
  const { data, error, retry } = useReading(query);
  const byId = useMemo(
    () => data && new Map(data.pages.flatMap((page) => page.problems).map((one) => [one.id, one])),
    [data],
  );
  const readMore = query.hasNextPage ? () => void query.fetchNextPage() : null;
  return { data: byId, error, retry, readMore };
}

/** The mutation stays pending until the list has been read again, so that no button flicks back. */
export function useMarkExpected({ session, example }: Problem) {
  const queries = useQueryClient();
  const at = { params: { path: { id: example, mark: "expected" } } } as const;
  return useMutation({
    mutationFn: (expected: boolean) =>
      successOf(
        expected
          ? api.PUT("/api/v1/attempts/{id}/marks/{mark}", at)
          : api.DELETE("/api/v1/attempts/{id}/marks/{mark}", at),
      ),
    onSuccess: () => queries.invalidateQueries({ queryKey: problemsKey(session) }),
  });
}
