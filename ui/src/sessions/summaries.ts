// Reads what is summed up over a whole session. Staple reads every row for it, so it is asked again
// only after new traffic, and the more rarely the longer it takes.

import { useQuery } from "@tanstack/react-query";
import { api } from "../api/client";
import { dataOf } from "../api/failure";
import type { Session } from "../api/model";
import { type Reading, useReading } from "../api/reading";

const SHORTEST_REST_MS = 1500;
/** The pause before the next read, as a multiple of the last read's duration. */
const REST_PER_READ = 20;

type Request = { params: { path: { id: string } }; signal: AbortSignal };

export function useChoices(session: Session, enabled: boolean) {
  const read = (request: Request) => dataOf(api.GET("/api/v1/sessions/{id}/choices", request));
  return useSummary("choices", session, read, enabled);
}

export function useClients(session: Session) {
  const read = (request: Request) => dataOf(api.GET("/api/v1/sessions/{id}/clients", request));
  return useSummary("clients", session, read);
}

export function useTools(session: Session) {
  const read = (request: Request) => dataOf(api.GET("/api/v1/sessions/{id}/tools", request));
  return useSummary("tools", session, read);
}

function useSummary<Data>(
  name: string,
  { id, updated_at }: Session,
  read: (request: Request) => Promise<Data>,
  enabled = true,
): Reading<Data> {
  const query = useQuery({
    queryKey: [name, id],
    enabled,
    async queryFn({ signal }) {
      const began = performance.now();
      const summary = await read({ params: { path: { id } }, signal });
      const rest = Math.max(SHORTEST_REST_MS, (performance.now() - began) * REST_PER_READ);
      return { summary, asOf: updated_at, rest };
    },
    staleTime: ({ state: { data } }) => (data?.asOf === updated_at ? Infinity : (data?.rest ?? 0)),
    refetchInterval: ({ state: { data, error } }) =>
      data?.asOf === updated_at && !error ? false : (data?.rest ?? SHORTEST_REST_MS),
  });
  const reading = useReading(query);
  return { ...reading, data: reading.data?.summary };
}
