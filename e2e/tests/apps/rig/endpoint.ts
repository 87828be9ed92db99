// Opens an instance's endpoint for apps, and does through the API what its user would do.

import {
  type Api,
  ask,
  type Behaviour,
  post,
  type Staple,
  type StapleNode,
  startUpstream,
  toolCall,
} from "../../client/rig/index.ts";

export interface Grant {
  id: string;
  app: { name: string; client_id: string; has_metadata_document: boolean };
  kind: "endpoint" | "api";
  resource: string;
  mcps: { id: string; slug: string }[];
  used_at: string | null;
}

/** Gives its URL. */
export async function openEndpoint(user: Api, mcp: string): Promise<string> {
  const { status, text, body } = await ask(user, "POST", `/mcps/${mcp}/endpoint`);
  if (status >= 300) throw new Error(`No endpoint was opened, with ${status}: ${text}`);
  return body.app_url;
}

/** `staple up`, or a tunnel, in front of a new upstream whose endpoint is open. */
export async function protect(staple: Staple, server?: Behaviour, env?: Record<string, string>) {
  const upstream = await startUpstream(server);
  const node = await staple.up(upstream.url, [], { env });
  return { upstream, node, url: await openEndpoint(node, node.mcp_id) };
}

export const issuerOf = ({ api_url }: Pick<StapleNode, "api_url">) => new URL(api_url).origin;

/** The resource that is not an endpoint. */
export const apiOf = (node: Pick<StapleNode, "api_url">) => `${issuerOf(node)}/api/v1/apps/mcps`;

export async function grantsOf(user: Api): Promise<Grant[]> {
  return (await ask(user, "GET", "/grants")).body.grants;
}

export const bearing = (token: string) => ({ authorization: `Bearer ${token}` });

/** The status that a call of the tool `echo` draws with this token. */
export async function statusWith(token: string, url: string): Promise<number | undefined> {
  return (await post(url, toolCall(1, "echo"), bearing(token))).status;
}

/** The API, as whoever holds this token finds it. */
export function holding(token: string, node: Pick<StapleNode, "api_url">): Api {
  return {
    api: (path, init) =>
      fetch(new URL(path, node.api_url), {
        ...init,
        headers: { ...bearing(token), "content-type": "application/json" },
      }),
  };
}
