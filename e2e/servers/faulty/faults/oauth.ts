// Faults of the challenge, of the resource's metadata and of the authorization server's.

import type { Incoming } from "../listener.ts";
import type { Members } from "../messages.ts";
import { ISSUER_METADATA, RESOURCE_METADATA, serveIssuer, TOKEN } from "../oauth.ts";
import type { Fault } from "../setup.ts";
import { assuming, type Faults, header, intercepting, responses } from "./hooks.ts";

const under = (path: string) => (request: Incoming) => request.url.pathname.startsWith(path);

function document(path: string, change: (document: Members) => Members): Fault {
  return responses(({ status, body }, request) => {
    const correct = body as Members;
    return status === 200 && under(path)(request) && { body: { ...correct, ...change(correct) } };
  });
}

const resource = (change: (document: Members) => Members) => document(RESOURCE_METADATA, change);
const issuer = (changes: Members) => document(ISSUER_METADATA, () => changes);
const challenge = (part: RegExp) => header("www-authenticate", (value) => value.replace(part, ""));

export const oauth = {
  strayIssuerMetadata: {
    http: (request) => (under(ISSUER_METADATA)(request) ? serveIssuer(request) : undefined),
  },
  noTokenGets403: responses(({ status }) => status === 401 && { status: 403 }),
  anyTokenWillDo: assuming(({ headers }) => ({
    authorization: headers.authorization && `Bearer ${TOKEN}`,
  })),
  noChallenge: header("www-authenticate", () => undefined),
  challengeWithoutPointer: challenge(/resource_metadata="[^"]*", /),
  relativePointer: challenge(/http:\/\/[^/]*/),
  challengeWithoutScope: challenge(/, scope="[^"]*"/),
  fixedKeyOnly: responses(({ status }, request) => {
    if (under(RESOURCE_METADATA)(request)) return { status: 404, body: undefined };
    return status === 401 && { headers: { "www-authenticate": "Bearer" } };
  }),
  metadataBehindSignIn: intercepting(under(RESOURCE_METADATA), { status: 401 }),
  noIssuers: resource(() => ({ authorization_servers: [] })),
  resourceWithSlash: resource(({ resource }) => ({ resource: `${resource}/` })),
  ignoresForwardedHost: assuming(() => ({ "x-forwarded-host": undefined })),
  wantsOfflineAccess: resource(() => ({ scopes_supported: ["books:read", "offline_access"] })),

  noIssuerMetadata: intercepting(under(ISSUER_METADATA), { status: 404 }),
  issuerWithSlash: document(ISSUER_METADATA, ({ issuer }) => ({ issuer: `${issuer}/` })),
  noTokenEndpoint: issuer({ token_endpoint: undefined }),
  plainPkceOnly: issuer({ code_challenge_methods_supported: ["plain"] }),
  // Only a client that signs in would ever go there.
  tokenEndpointOnHttp: issuer({ token_endpoint: "http://library.example/token" }),
  noRegistration: issuer({
    registration_endpoint: undefined,
    client_id_metadata_document_supported: undefined,
  }),
  noClientMetadata: issuer({ client_id_metadata_document_supported: undefined }),
  noIss: issuer({ authorization_response_iss_parameter_supported: undefined }),
} satisfies Faults;
