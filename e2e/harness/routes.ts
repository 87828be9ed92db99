// The ways in which Staple can sit between a client and a server, for tests that try them all.

import type { Address, Era } from "./client.ts";
import { everythingCommand, type HttpTransport, type Peer, startEverything } from "./peers.ts";
import type { Command } from "./program.ts";
import type { Staple, StapleNode } from "./staple.ts";

export const httpRoutes = ["Streamable HTTP", "HTTP+SSE"] as const;
export const commandRoutes = ["up -- COMMAND", "stdio -- COMMAND"] as const;
export const routes = [...httpRoutes, ...commandRoutes];
export type Route = (typeof routes)[number];

/** 2026-07-28 has no HTTP+SSE. */
export const modernRoutes = routes.filter((route) => route !== "HTTP+SSE");

export const routesAndEras: [Route, Era][] = [
  ...routes.map((route): [Route, Era] => [route, "legacy"]),
  ...modernRoutes.map((route): [Route, Era] => [route, "modern"]),
];

/** A server that speaks every transport, such as the shop. */
export interface Server {
  command: Command;
  listen(transport: HttpTransport): Promise<Peer>;
}

export const everything: Server = { command: everythingCommand, listen: startEverything };

export interface Front {
  /** What a client connects to in place of the server. */
  address: Address;
  /** Absent under `staple stdio`, which the client starts. */
  node?: StapleNode;
  /** Absent for a command, which Staple starts. */
  peer?: Peer;
}

export async function putInFront(staple: Staple, server: Server, route: Route): Promise<Front> {
  if (route === "stdio -- COMMAND") {
    return { address: { command: staple.standIn(server.command), env: staple.env } };
  }
  const peer =
    route === "up -- COMMAND"
      ? undefined
      : await server.listen(route === "HTTP+SSE" ? "sse" : "http");
  const node = await staple.up(peer?.url ?? server.command);
  return { address: node.mcp_url, node, peer };
}
