// An OAuth client with no SDK in it, which can take each step of the flow wrongly.

import { createHash, randomBytes } from "node:crypto";
import { type Api, ask, type StapleNode } from "../../client/rig/index.ts";
import { issuerOf } from "./endpoint.ts";

/** Parameters in place of the right ones. `undefined` leaves one out. */
export type Fields = Record<string, string | undefined>;
type Node = Pick<StapleNode, "api" | "api_url">;

export const APP_NAME = "Order Desk";
/** No test goes there: they read where a browser would be sent. */
export const REDIRECT_URI = "https://desk.example/callback";
export const STATE = "a state & more";

/** What the token endpoint answered. */
export interface Tokens {
  status: number;
  error?: string;
  access_token: string;
  refresh_token: string;
  expires_in: number;
}

export function registration(node: Node, metadata: object = {}): Promise<Response> {
  return fetch(`${issuerOf(node)}/oauth/register`, {
    method: "POST",
    headers: { "content-type": "application/json" },
    body: JSON.stringify({
      client_name: APP_NAME,
      redirect_uris: [REDIRECT_URI],
      token_endpoint_auth_method: "none",
      ...metadata,
    }),
  });
}

export class App {
  readonly clientId: string;
  readonly secret?: string;
  readonly #node: Node;
  readonly #verifier = randomBytes(32).toString("base64url");

  /** The owner of `node` is the user who answers it. */
  constructor(node: Node, clientId: string, secret?: string) {
    this.#node = node;
    this.clientId = clientId;
    this.secret = secret;
  }

  static async register(node: Node, metadata?: object): Promise<App> {
    const response = await registration(node, metadata);
    if (response.status !== 201) throw new Error(`It was not registered: ${await response.text()}`);
    const { client_id, client_secret } = await response.json();
    return new App(node, client_id, client_secret);
  }

  authorizationUrl(resource: string, fields?: Fields): string {
    const query = encode({
      response_type: "code",
      client_id: this.clientId,
      redirect_uri: REDIRECT_URI,
      code_challenge: createHash("sha256").update(this.#verifier).digest("base64url"),
      code_challenge_method: "S256",
      state: STATE,
      resource,
      ...fields,
    });
    return `${issuerOf(this.#node)}/oauth/authorize?${query}`;
  }

  /** What a browser meets at the authorization endpoint. */
  async authorize(resource: string, fields?: Fields) {
    const response = await fetch(this.authorizationUrl(resource, fields), { redirect: "manual" });
    const location = response.headers.get("location");
    const next = location === null ? null : new URL(location, response.url);
    return { status: response.status, text: await response.text(), next };
  }

  /** Gives the id of the access request. */
  async request(resource: string, fields?: Fields): Promise<string> {
    const { status, text, next } = await this.authorize(resource, fields);
    const id = next?.pathname.match(/^\/ui\/access-requests\/(.+)$/)?.[1];
    if (!id) throw new Error(`No access request was made, with ${status}: ${next ?? text}`);
    return id;
  }

  /** Asks, and is approved. `mcp_ids` are the user's picks, for the API. */
  async code(resource: string, mcp_ids?: string[]): Promise<string> {
    const back = await answer(this.#node, await this.request(resource), {
      approved: true,
      mcp_ids,
    });
    return back.searchParams.get("code") ?? "";
  }

  /** The whole flow, which must work. */
  async tokens(resource: string, mcp_ids?: string[]): Promise<Tokens> {
    const tokens = await this.trade(await this.code(resource, mcp_ids), { resource });
    if (tokens.status !== 200) throw new Error(`It got no tokens: ${JSON.stringify(tokens)}`);
    return tokens;
  }

  trade(code: string, fields?: Fields, headers?: HeadersInit): Promise<Tokens> {
    const proof = { code, code_verifier: this.#verifier, redirect_uri: REDIRECT_URI };
    return this.#post("token", { grant_type: "authorization_code", ...proof, ...fields }, headers);
  }

  refresh(refresh_token: string, fields?: Fields): Promise<Tokens> {
    return this.#post("token", { grant_type: "refresh_token", refresh_token, ...fields });
  }

  async revoke(token: string): Promise<number> {
    return (await this.#post("revoke", { token })).status;
  }

  async #post(endpoint: string, fields: Fields, headers?: HeadersInit): Promise<Tokens> {
    const body = encode({ client_id: this.clientId, ...fields });
    const url = `${issuerOf(this.#node)}/oauth/${endpoint}`;
    const response = await fetch(url, { method: "POST", body, headers });
    return { ...JSON.parse((await response.text()) || "{}"), status: response.status };
  }
}

/** Answers an access request as the consent page does, and gives where the browser goes next. */
export async function answer(user: Api, id: string, choice: object): Promise<URL> {
  const { status, text, body } = await ask(user, "POST", `/access-requests/${id}/answer`, choice);
  if (status !== 200) throw new Error(`The answer was refused with ${status}: ${text}`);
  return new URL(body.redirect_url);
}

function encode(fields: Fields): URLSearchParams {
  const given = Object.entries(fields).filter(([, value]) => value !== undefined);
  return new URLSearchParams(given as string[][]);
}
