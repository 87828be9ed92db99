// The official clients as apps: each is given an endpoint's URL, and finds the rest by itself.

import { join } from "node:path";
import {
  Client,
  type OAuthClientProvider,
  StreamableHTTPClientTransport,
  UnauthorizedError,
} from "@modelcontextprotocol/client";
import { onTestFinished } from "vitest";
import { APP_NAME, Program, pythonBinary, smallOrder, startUpstream } from "./index.ts";

/** An app that wants to place a small order, and waits for its user. */
export interface Waiting {
  /** Where it sends the user's browser. */
  address: string;
  /** The shop's reply, once the browser has come back. */
  reply(): Promise<string>;
}

export async function python(url: string): Promise<Waiting> {
  const script = join(import.meta.dirname, "app.py");
  const call = ["place_order", JSON.stringify(smallOrder)];
  const program = new Program([pythonBinary, script, APP_NAME, url, ...call]);
  const [, address] = await program.printed(/^Open (.+)\n/);
  return { address, reply: async () => (await program.printed(/^Open .+\n(.+)\n/))[1] };
}

export async function typescript(url: string): Promise<Waiting> {
  const callback = await startCallback();
  let address = "";
  const authProvider = forgetfulProvider(callback.url, (to) => {
    address = to.href;
  });
  const newTransport = () => new StreamableHTTPClientTransport(new URL(url), { authProvider });
  const client = new Client({ name: "a-name-that-nobody-approved", version: "1.0.0" });
  onTestFinished(() => client.close());

  const refused = newTransport();
  await client.connect(refused).catch((error) => {
    if (!(error instanceof UnauthorizedError)) throw error;
  });
  async function reply() {
    await refused.finishAuth(await callback.parameters());
    await client.connect(newTransport());
    const { content } = await client.callTool({ name: "place_order", arguments: smallOrder });
    return content.map((block) => (block.type === "text" ? block.text : "")).join();
  }
  return { address, reply };
}

/** A redirect URI on loopback, as a program on the user's machine has. */
export async function startCallback() {
  const server = await startUpstream((exchange) => exchange.answer("{}"));
  const url = `${server.origin}/callback`;
  const parameters = async () => new URL((await server.next()).request.url ?? "", url).searchParams;
  return { url, host: server.host, parameters };
}

function forgetfulProvider(redirectUrl: string, open: (url: URL) => void): OAuthClientProvider {
  const held = new Map<string, unknown>();
  const save = (key: string) => (value: unknown) => void held.set(key, value);
  const load =
    <T>(key: string) =>
    () =>
      held.get(key) as T;
  return {
    redirectUrl,
    clientMetadata: { client_name: APP_NAME, redirect_uris: [redirectUrl] },
    redirectToAuthorization: open,
    clientInformation: load("client"),
    saveClientInformation: save("client"),
    tokens: load("tokens"),
    saveTokens: save("tokens"),
    codeVerifier: load("verifier"),
    saveCodeVerifier: save("verifier"),
    discoveryState: load("discovery"),
    saveDiscoveryState: save("discovery"),
  };
}
