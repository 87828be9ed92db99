// What an authorization server remembers and decides. The SDK's router does the protocol around it.

import { randomUUID } from "node:crypto";
import type { ServerResponse } from "node:http";
import type { OAuthRegisteredClientsStore } from "@modelcontextprotocol/sdk/server/auth/clients.js";
import {
  AccessDeniedError,
  InvalidGrantError,
  InvalidTokenError,
} from "@modelcontextprotocol/sdk/server/auth/errors.js";
import type {
  AuthorizationParams,
  OAuthServerProvider,
} from "@modelcontextprotocol/sdk/server/auth/provider.js";
import type { AuthInfo } from "@modelcontextprotocol/sdk/server/auth/types.js";
import type {
  OAuthClientInformationFull as Client,
  OAuthTokens,
} from "@modelcontextprotocol/sdk/shared/auth.js";

type Consent = AuthorizationParams & { clientId: string };

export class Authority implements OAuthServerProvider {
  /** With "is asked", the browser gets a page with a link to allow and one to deny. */
  user: "approves" | "denies" | "is asked" = "approves";
  lifetimeSeconds = 3_600;
  readonly clients = new Map<string, Client>();
  /** Those that are still good. A refresh token is good once. */
  readonly accessTokens = new Map<string, AuthInfo>();
  readonly refreshTokens = new Map<string, Consent>();
  /** Every code, token and client secret that it has handed out. */
  readonly secrets: string[] = [];
  readonly #codes = new Map<string, Consent>();

  readonly clientsStore: OAuthRegisteredClientsStore = {
    getClient: (id) => this.clients.get(id),
    registerClient: (client) => this.register({ client_id: randomUUID(), ...client }),
  };

  register(client: Client): Client {
    this.clients.set(client.client_id, client);
    if (client.client_secret) this.secrets.push(client.client_secret);
    return client;
  }

  /** As after a restart. */
  forgetEverything(): void {
    for (const held of [this.clients, this.accessTokens, this.refreshTokens]) held.clear();
  }

  async authorize(client: Client, params: AuthorizationParams, response: ServerResponse) {
    if (this.user === "denies") throw new AccessDeniedError("The user said no");
    const code = this.#secret();
    this.#codes.set(code, { ...params, clientId: client.client_id });
    const back = (fields: Record<string, string>) =>
      `${params.redirectUri}?${new URLSearchParams({ ...fields, state: params.state ?? "" })}`;
    if (this.user === "approves") {
      response.writeHead(302, { location: back({ code }) }).end();
      return;
    }
    const links = { Allow: back({ code }), Deny: back({ error: "access_denied" }) };
    const page = Object.entries(links).map(([name, href]) => `<p><a href="${href}">${name}</a>`);
    response.writeHead(200, { "content-type": "text/html" }).end(page.join(""));
  }

  async challengeForAuthorizationCode(client: Client, code: string): Promise<string> {
    return consentIn(this.#codes, code, client).codeChallenge;
  }

  async exchangeAuthorizationCode(
    client: Client,
    code: string,
    _verifier?: string,
    redirectUri?: string,
    resource?: URL,
  ): Promise<OAuthTokens> {
    const consent = consentIn(this.#codes, code, client);
    this.#codes.delete(code);
    if (redirectUri !== consent.redirectUri) throw new InvalidGrantError("Another redirect_uri");
    return this.#issue(consent, resource);
  }

  async exchangeRefreshToken(client: Client, token: string, _scopes?: string[], resource?: URL) {
    const consent = consentIn(this.refreshTokens, token, client);
    this.refreshTokens.delete(token);
    return this.#issue(consent, resource);
  }

  async verifyAccessToken(token: string): Promise<AuthInfo> {
    const known = this.accessTokens.get(token);
    if (!known) throw new InvalidTokenError("That token is no good");
    return known;
  }

  async revokeToken(_client: Client, { token }: { token: string }): Promise<void> {
    this.accessTokens.delete(token);
    this.refreshTokens.delete(token);
  }

  #issue(consent: Consent, resource?: URL): OAuthTokens {
    if (resource?.href !== consent.resource?.href) throw new InvalidGrantError("Another resource");
    const { clientId, scopes = [] } = consent;
    const [token, refreshToken] = [this.#secret(), this.#secret()];
    const expiresAt = Date.now() / 1000 + this.lifetimeSeconds;
    this.accessTokens.set(token, { token, clientId, scopes, resource, expiresAt });
    this.refreshTokens.set(refreshToken, consent);
    return {
      token_type: "Bearer",
      access_token: token,
      refresh_token: refreshToken,
      expires_in: this.lifetimeSeconds,
      scope: scopes.join(" "),
    };
  }

  #secret(): string {
    const secret = randomUUID();
    this.secrets.push(secret);
    return secret;
  }
}

function consentIn(held: Map<string, Consent>, secret: string, client: Client): Consent {
  const consent = held.get(secret);
  if (consent?.clientId !== client.client_id) throw new InvalidGrantError("Unknown, or used up");
  return consent;
}
