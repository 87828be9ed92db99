// A session's rows and live feed, as the HTTP API serves them.

import { api } from "../api/client";
import { readEvents } from "../api/event-stream";
import { dataOf } from "../api/failure";
import type { FeedUpdate } from "../api/model";
import type { Filter } from "./filter";
import type { PageQuery, Source } from "./paging";

/** Staple sends keep-alives well within this time, so a feed that is silent for longer is dead. */
const SILENCE_LIMIT_MS = 45_000;

export function apiSource(session: string, { background, ...filter }: Filter): Source {
  const path = { id: session };
  const readPage = (query: Filter & PageQuery, signal: AbortSignal) =>
    dataOf(api.GET("/api/v1/sessions/{id}/attempts", { params: { path, query }, signal }));

  return {
    attempts(page, signal) {
      return readPage({ ...filter, ...page }, signal);
    },

    async attemptsAt(seq, signal) {
      return (await readPage({ after: seq - 1, limit: 1 }, signal)).attempts;
    },

    async *feed(cursor, signal) {
      const silence = new AbortController();
      let timer: ReturnType<typeof setTimeout> | undefined;
      function expectActivity() {
        clearTimeout(timer);
        timer = setTimeout(() => silence.abort(), SILENCE_LIMIT_MS);
      }

      try {
        expectActivity();
        const body = await dataOf(
          api.GET("/api/v1/sessions/{id}/feed", {
            params: { path, query: { ...filter, after: cursor } },
            parseAs: "stream",
            signal: AbortSignal.any([signal, silence.signal]),
          }),
        );
        for await (const data of readEvents(body, expectActivity)) {
          yield JSON.parse(data) as FeedUpdate;
        }
      } finally {
        clearTimeout(timer);
      }
    },
  };
}
