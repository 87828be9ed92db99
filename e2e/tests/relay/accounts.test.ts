// A relay's users: how they come, how they prove who they are, and how they go.

import { readFileSync, statSync } from "node:fs";
import { App, openEndpoint, statusWith } from "../apps/rig/index.ts";
import {
  type Account,
  echoStatus,
  entriesUnder,
  expect,
  follow,
  openTunnel,
  PASSWORD,
  post,
  Relay,
  secretIn,
  serve,
  test,
} from "./rig/index.ts";

interface Issued {
  id: string;
  token: string;
  url: string;
}

const ANOTHER = "another password entirely";

const invite = (admin: Account, terms = {}) => admin.json<Issued>("POST", "/invitations", terms);

const join = (relay: Relay, link: string, name: string, password = PASSWORD) =>
  relay.nobody.call("POST", "/auth/join", { invitation: secretIn(link), name, password });

const signIn = (relay: Relay, name: string, password: string) =>
  relay.nobody.call("POST", "/auth/sign-in", { name, password });

async function holderOf(relay: Relay, answer: Promise<Response>): Promise<Account> {
  const response = await answer;
  if (!response.ok) throw new Error(`No token, but ${response.status}: ${await response.text()}`);
  return relay.as((await response.json()).token);
}

test("the first administrator joins by the link that each start prints until then", async ({
  relay,
}) => {
  expect((await signIn(relay, "owner", "")).status).toBe(401);
  await relay.restart();
  const link = `${relay.invitationUrl}`;

  const ada = await holderOf(relay, join(relay, link, "Ada"));

  expect(link).toContain(`${relay.url}/ui/join#invitation=`);
  expect(await ada.json("GET", "/me")).toMatchObject({
    user: { id: "owner", name: "ada", admin: true, has_password: true },
    relay: true,
  });
  expect((await join(relay, link, "eve")).status).toBe(404);
  await relay.restart();
  expect(relay.invitationUrl).toBeNull();
  expect((await signIn(relay, "ADA", PASSWORD)).status).toBe(200);
  expect(await ada.status("PATCH", "/users/owner", { admin: false })).toBeGreaterThanOrEqual(400);
  expect(await ada.status("DELETE", "/users/owner")).toBeGreaterThanOrEqual(400);
});

test("an invitation is good once, outlasts bad input, and can be withdrawn", async ({ relay }) => {
  const [kept, withdrawn] = [await invite(relay.owner), await invite(relay.owner)];
  await relay.owner.json("DELETE", `/invitations/${withdrawn.id}`);
  const invitation = secretIn(kept.url);

  expect((await join(relay, withdrawn.url, "ann")).status).toBe(404);
  for (const [name, password] of [
    ["ann", "too short"],
    ["ann", "x".repeat(1_001)],
    ["", PASSWORD],
    ["ann lee", PASSWORD],
    ["a".repeat(65), PASSWORD],
    ["OWNER", PASSWORD],
  ]) {
    expect([400, 409, 422], name).toContain((await join(relay, kept.url, name, password)).status);
  }
  expect(await relay.nobody.json("POST", "/auth/invitation", { invitation })).toEqual({
    name: null,
    admin: false,
    reset: false,
  });

  const racing = await Promise.all(["ann", "bob"].map((name) => join(relay, kept.url, name)));
  expect(racing.map(({ status }) => status).sort()).toEqual([200, 404]);
  expect(await relay.owner.json("GET", "/users")).toHaveProperty("users.length", 2);
});

test("a failed sign-in does not say whether the name exists", async ({ relay }) => {
  await relay.addUser("ann");

  const [known, unknown] = [
    await signIn(relay, "ann", ANOTHER),
    await signIn(relay, "bob", ANOTHER),
  ];

  expect([known.status, unknown.status]).toEqual([401, 401]);
  expect(await known.text()).toBe(await unknown.text());
});

test("a new password, by change or by reset, signs other browsers out", async ({ relay }) => {
  const ann = await relay.addUser("ann");
  const browser = await holderOf(relay, signIn(relay, "ann", PASSWORD));
  const change = (current_password: string) =>
    ann.status("POST", "/me/password", { current_password, new_password: ANOTHER });

  expect(await change("not the password")).toBeGreaterThanOrEqual(400);
  expect(await browser.status("GET", "/me")).toBe(200);
  expect(await change(PASSWORD)).toBe(204);
  expect([await ann.status("GET", "/me"), await browser.status("GET", "/me")]).toEqual([200, 401]);
  expect((await signIn(relay, "ann", PASSWORD)).status).toBe(401);

  const { url } = await invite(relay.owner, { user_id: ann.id });
  const reset = await holderOf(relay, join(relay, url, "ann"));
  expect(await reset.json("GET", "/me")).toMatchObject({ user: { id: ann.id, admin: false } });
  expect(await ann.status("GET", "/me")).toBe(401);
});

test("a reset ends every token, tunnel and grant, and keeps the name", async ({ relay }) => {
  const ann = await relay.addUser("ann");
  const laptop = relay.as((await ann.json<Issued>("POST", "/tokens", { name: "laptop" })).token);
  const { node } = await openTunnel(laptop.developer());
  const endpoint = await openEndpoint(node, node.mcp_id);
  const { access_token } = await (await App.register(node)).tokens(endpoint);
  const { url } = await invite(relay.owner, { user_id: ann.id });

  const reset = await holderOf(relay, join(relay, url, "mallory", ANOTHER));

  expect(await reset.json("GET", "/me")).toMatchObject({ user: { name: "ann" } });
  expect(await laptop.status("GET", "/me")).toBe(401);
  expect((await node.program.exited).code).toBe(3);
  expect(await statusWith(access_token, endpoint)).toBe(401);
  expect(await reset.json("GET", "/grants")).toEqual({ grants: [] });
});

test("an unused reset link ends with the password that it was for", async ({ relay }) => {
  const ann = await relay.addUser("ann");
  const { url } = await invite(relay.owner, { user_id: ann.id });

  await ann.json("POST", "/me/password", { current_password: PASSWORD, new_password: ANOTHER });

  expect((await join(relay, url, "ann")).status).toBe(404);
});

test("correct sign-ins are not guesses", async ({ relay }) => {
  await relay.addUser("ann");
  for (let count = 0; count < 12; count++) {
    expect((await signIn(relay, "ann", PASSWORD)).status).toBe(200);
  }
});

test("no password, token, invitation or share link is stored as it is", async ({
  relay,
  developer,
}) => {
  const { node } = await openTunnel(developer);
  const secrets = [
    PASSWORD,
    (await relay.addUser("ann")).token,
    (await relay.owner.json<Issued>("POST", "/tokens", { name: "a-token-for-ci" })).token,
    secretIn((await invite(relay.owner)).url),
    secretIn((await relay.owner.json<Issued>("POST", `/sessions/${node.session}/share`)).url),
  ];

  await relay.stop();

  const files = entriesUnder(relay.staple.home).filter((entry) => statSync(entry).isFile());
  const stored = files.map((file) => readFileSync(file, "latin1")).join("\n");
  expect(["a-token-for-ci", "$argon2id$"].filter((text) => !stored.includes(text))).toEqual([]);
  expect(secrets.filter((secret) => stored.includes(secret))).toEqual([]);
});

test("revoking a token cuts its tunnels and feeds, and no other token's", async ({
  relay,
  developer,
}) => {
  const { id, token } = await relay.owner.json<Issued>("POST", "/tokens", { name: "laptop" });
  const laptop = relay.as(token);
  const [cut, spared] = [await openTunnel(laptop.developer()), await openTunnel(developer)];
  const feed = await follow(laptop, spared.node.session);
  expect(await laptop.json("GET", "/tokens")).toMatchObject({
    tokens: [{ id, name: "laptop", expires_at: null, current: true }],
  });

  await relay.owner.json("DELETE", `/tokens/${id}`);

  await feed.ended;
  expect((await cut.node.program.exited).code).toBe(3);
  expect(await laptop.status("GET", "/me")).toBe(401);
  expect([await echoStatus(cut.url), await echoStatus(spared.url)]).toEqual([502, 200]);
});

test("a user is promoted, demoted, and removed with their tunnels and feeds", async ({ relay }) => {
  const ann = await relay.addUser("ann");
  const { node, url } = await openTunnel(ann.developer());
  const link = await ann.json<Issued>("POST", `/sessions/${node.session}/share`);
  const guest = relay.as(secretIn(link.url));
  const feeds = [await follow(ann, node.session), await follow(guest, node.session)];

  for (const admin of [true, false]) {
    await relay.owner.json("PATCH", `/users/${ann.id}`, { admin });
    expect(await ann.status("GET", "/users")).toBe(admin ? 200 : 403);
  }
  await relay.owner.json("DELETE", `/users/${ann.id}`);

  expect(await echoStatus(url)).toBe(404);
  await Promise.all(feeds.map(({ ended }) => ended));
  expect((await node.program.exited).code).toBe(3);
  expect([await ann.status("GET", "/me"), await guest.status("GET", "/me")]).toEqual([401, 401]);
  expect((await signIn(relay, "ann", PASSWORD)).status).toBe(401);
});

test("guesses are limited for a name from any address, and for an address at any name", async () => {
  const relay = await Relay.start({ flags: ["--trust-proxy"] });
  await relay.addUser("ann");
  const guess = (name: string, address: string, password = ANOTHER) =>
    post(`${relay.url}/auth/sign-in`, JSON.stringify({ name, password }), {
      "x-forwarded-for": address,
    });
  /** An allowance refills as time passes, so a slow machine gets a few guesses more. */
  async function guessesAllowed(next: (count: number) => ReturnType<typeof guess>) {
    for (let count = 0; count < 100; count++) {
      const { status, headers } = await next(count);
      if (status === 429 && Number(headers["retry-after"]) > 0) return count;
      expect(status).toBe(401);
    }
    throw new Error("The guesses were never limited");
  }

  const forOneName = await guessesAllowed((count) => guess("bob", `192.0.2.${count}`));
  const fromOneAddress = await guessesAllowed((count) => guess(`user${count}`, "203.0.113.7"));

  expect(forOneName).toBeGreaterThanOrEqual(10);
  expect(fromOneAddress).toBeGreaterThanOrEqual(30);
  expect((await guess("ann", "203.0.113.8", PASSWORD)).status).toBe(200);
});

test("a laptop has no accounts to sign in to", async ({ staple }) => {
  const laptop = await serve(staple);
  const body = JSON.stringify({ invitation: "any", name: "owner", password: PASSWORD });

  for (const route of ["sign-in", "invitation", "join"]) {
    expect((await laptop.api(`/auth/${route}`, { method: "POST", body })).status).toBe(404);
  }
  expect(await (await laptop.api("/auth/info")).json()).toEqual({ relay: false });
});

test("a change with no body changes nothing", async ({ relay }) => {
  const admin = await relay.addUser("second", { admin: true });

  expect(await relay.owner.status("PATCH", `/users/${admin.id}`)).toBe(400);

  expect(await admin.json("GET", "/me")).toMatchObject({ user: { admin: true } });
});
