// What the session list shows, as its URL says: a search, groups, and the one-off sessions.

import type { Session } from "../api/model";

export interface Listing {
  text: string;
  byServer: boolean;
  /** Includes the one-off sessions. */
  all: boolean;
}

export function listingAt(search: string): Listing {
  const query = new URLSearchParams(search);
  return {
    text: query.get("text") ?? "",
    byServer: query.get("group") === "server",
    all: query.get("all") === "true",
  };
}

export function addressOfListing({ text, byServer, all }: Listing): string {
  const query = new URLSearchParams({
    ...(text && { text }),
    ...(byServer && { group: "server" }),
    ...(all && { all: "true" }),
  });
  return query.size === 0 ? "/" : `/?${query}`;
}

/** Keeps the sessions that have every word of `text`, in any case. */
export function matching(sessions: Session[], text: string): Session[] {
  const words = text.toLowerCase().split(/\s+/);
  return sessions.filter(({ id, name, slug, server_name, target }) => {
    const known = [id, name, slug, server_name, target].join(" ").toLowerCase();
    return words.every((word) => known.includes(word));
  });
}

/** The groups are in the order of their first sessions. */
export function groupedByServer(sessions: Session[]): [server: string, sessions: Session[]][] {
  const groups = new Map<string, Session[]>();
  for (const session of sessions) {
    const server = session.server_name ?? "No known server";
    groups.set(server, [...(groups.get(server) ?? []), session]);
  }
  return [...groups];
}
