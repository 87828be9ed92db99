// What a client reads before it signs in: the challenge, and the two metadata documents.

import { type Incoming, json, type Outgoing } from "./listener.ts";

/** The one token that the server takes. */
export const TOKEN = "planted-library-token";

export const RESOURCE_METADATA = "/.well-known/oauth-protected-resource";
export const ISSUER_METADATA = "/.well-known/oauth-authorization-server";

/** Answers for the endpoint at `path`, unless the request may go on to it. */
export function guard({ url, headers }: Incoming, path: string, issuer: string) {
  if (url.pathname === RESOURCE_METADATA + path) {
    const forwarded = headers["x-forwarded-host"];
    const origin = forwarded ? `${headers["x-forwarded-proto"]}://${forwarded}` : url.origin;
    const scopes_supported = ["books:read", "books:lend"];
    return json({ resource: origin + path, authorization_servers: [issuer], scopes_supported });
  }
  if (url.pathname.startsWith("/.well-known/")) return { status: 404 };
  if (headers.authorization === `Bearer ${TOKEN}`) return;
  const pointer = `resource_metadata="${url.origin}${RESOURCE_METADATA}${path}"`;
  const error = headers.authorization ? ', error="invalid_token"' : "";
  const challenge = `Bearer ${pointer}, scope="books:read"${error}`;
  return { status: 401, headers: { "www-authenticate": challenge } };
}

/** The authorization server, of which there is only the metadata. */
export function serveIssuer({ url }: Incoming): Outgoing {
  if (url.pathname !== ISSUER_METADATA) return { status: 404 };
  return json({
    issuer: url.origin,
    authorization_endpoint: `${url.origin}/authorize`,
    token_endpoint: `${url.origin}/token`,
    registration_endpoint: `${url.origin}/register`,
    response_types_supported: ["code"],
    grant_types_supported: ["authorization_code", "refresh_token"],
    token_endpoint_auth_methods_supported: ["none"],
    code_challenge_methods_supported: ["S256"],
    client_id_metadata_document_supported: true,
    authorization_response_iss_parameter_supported: true,
  });
}
