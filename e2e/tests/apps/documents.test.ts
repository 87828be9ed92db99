// Apps whose client id is the URL of a metadata document, in place of a registration.

import { readFileSync } from "node:fs";
import {
  APP_NAME,
  App,
  ask,
  type Behaviour,
  Certificate,
  expect,
  protect,
  REDIRECT_URI,
  RELAY_HOST,
  Relay,
  startUpstream,
  statusWith,
  test,
} from "./rig/index.ts";

const REFUSED = { status: 400, next: null };

/** Answers with a document that is right for its own URL, but for `changes`. */
const document =
  (changes: object = {}): Behaviour =>
  (exchange) => {
    const { headers, url } = exchange.request;
    const client_id = `https://${headers.host}${url}`;
    const right = { client_id, client_name: APP_NAME, redirect_uris: [REDIRECT_URI] };
    exchange.answer(JSON.stringify({ ...right, ...changes }));
  };

const FAULTY: Record<string, Behaviour> = {
  "/another-id.json": document({ client_id: "https://desk.example/client.json" }),
  "/another-redirect.json": document({ redirect_uris: ["https://desk.example/other"] }),
  "/huge.json": document({ padding: "x".repeat(2_000_000) }),
  "/not-json.json": (exchange) => exchange.answer("<html>"),
  "/missing.json": (exchange) => exchange.answer("{}", 404),
  "/moved.json": (exchange) => exchange.answer("", 302, { location: "/client.json" }),
};

async function startSite(certificate: Certificate) {
  const tls = { cert: readFileSync(certificate.file), key: readFileSync(certificate.keyFile) };
  const serve: Behaviour = (exchange) =>
    (FAULTY[exchange.request.url ?? ""] ?? document())(exchange);
  const { port, paths } = await startUpstream(serve, tls);
  return { origin: `https://desk.${RELAY_HOST}:${port}`, paths };
}

test("a sound document names its app, and a faulty one gets no further", async ({ staple }) => {
  const certificate = new Certificate();
  const site = await startSite(certificate);
  const { node, url } = await protect(staple, undefined, certificate.env);
  const app = new App(node, `${site.origin}/client.json`);

  for (const path of Object.keys(FAULTY)) {
    expect(await new App(node, site.origin + path).authorize(url), path).toMatchObject(REFUSED);
  }
  expect(site.paths()).toEqual(Object.keys(FAULTY));
  const { body: request } = await ask(node, "GET", `/access-requests/${await app.request(url)}`);
  const { refresh_token } = await app.tokens(url);

  expect(request.app).toEqual({
    name: APP_NAME,
    client_id: app.clientId,
    has_metadata_document: true,
  });
  expect(await statusWith((await app.refresh(refresh_token)).access_token, url)).toBe(200);
  const untrusted = await startSite(new Certificate());
  const impostor = new App(node, `${untrusted.origin}/client.json`);
  expect(await impostor.authorize(url)).toMatchObject(REFUSED);
});

test("a relay reads a document at a private address only if its operator named it", async () => {
  const certificate = new Certificate();
  const [named, unnamed] = [await startSite(certificate), await startSite(certificate)];
  const relay = await Relay.start({
    flags: ["--sign-in-origin", named.origin],
    env: certificate.env,
  });
  const { node, url } = await protect(relay.owner.developer());

  const refusal = await new App(node, `${unnamed.origin}/client.json`).authorize(url);
  const { access_token } = await new App(node, `${named.origin}/client.json`).tokens(url);

  expect(refusal).toMatchObject(REFUSED);
  expect(unnamed.paths()).toEqual([]);
  expect(await statusWith(access_token, url)).toBe(200);
});
