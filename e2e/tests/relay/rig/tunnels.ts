// Opens tunnels, and looks at them as an agent and as their user.

import { onTestFinished } from "vitest";
import {
  type Account,
  type Behaviour,
  Certificate,
  type Mcp,
  noteCodes,
  post,
  RELAY_HOST,
  Relay,
  type RelayOptions,
  type Row,
  type Staple,
  type StapleNode,
  startUpstream,
  toolCall,
  waitFor,
} from "../../client/rig/index.ts";

export interface Tunnel extends Mcp {
  live: boolean;
  mcp_url: string | null;
  tunnel_url: string | null;
}

/** A tunnel to a new upstream. */
export async function openTunnel(developer: Staple, behaviour?: Behaviour, flags: string[] = []) {
  const upstream = await startUpstream(behaviour);
  const node = await developer.up(upstream.url, flags);
  return { upstream, node, url: node.mcp_url };
}

/** A relay that ends TLS itself. */
export function relayWithTls({
  certificate = new Certificate(),
  env,
}: RelayOptions = {}): Promise<Relay> {
  return Relay.start({
    publicUrl: `https://${RELAY_HOST}:0`,
    flags: ["--tls-cert", certificate.file, "--tls-key", certificate.keyFile],
    certificate,
    env,
  });
}

export const labelOf = (url: string) => new URL(url).hostname.split(".")[0];

/** What an agent gets for a call of the tool `echo`. */
export const echo = (url: string, headers?: Record<string, string>) =>
  post(url, toolCall(1, "echo"), headers);

export const echoStatus = async (url: string, headers?: Record<string, string>) =>
  (await echo(url, headers)).status;

export const noted = (code: string) => (rows: Row[]) => rows.flatMap(noteCodes).includes(code);

export const tunnelOf = (user: Account, { mcp_id }: StapleNode) =>
  user.json<Tunnel>("GET", `/mcps/${mcp_id}`);

export async function untilLive(user: Account, node: StapleNode, live = true): Promise<void> {
  const what = () => `live to be ${live}:\n${node.program.stderr}`;
  await waitFor(what, async () => (await tunnelOf(user, node)).live === live);
}

/** Opens a session's feed. `ended` settles once the relay has cut it. */
export async function follow(reader: Account, session: string) {
  const leaving = new AbortController();
  onTestFinished(() => leaving.abort());
  const { signal } = leaving;
  const response = await reader.call("GET", `/sessions/${session}/feed`, undefined, { signal });
  if (!response.ok || !response.body) throw new Error(`No feed: ${await response.text()}`);
  const feed = { text: "", ended: Promise.resolve() };
  const sink = new WritableStream<string>({
    write(chunk) {
      feed.text += chunk;
    },
  });
  feed.ended = response.body
    .pipeThrough(new TextDecoderStream())
    .pipeTo(sink)
    .catch(() => {});
  return feed;
}
