// Finds out who is at the pages, from the address and from the browser's tokens, and follows that.

import { useSyncExternalStore } from "react";
import type { Me } from "../api/model";
import { forgetUsersBut } from "../kept/store";
import { bearer, holderOf, isRelay, opensSession, tokenForCode } from "./anonymous";
import {
  forgetEverything,
  storedShare,
  storedToken,
  storeShare,
  storeToken,
  TOKEN_KEY,
} from "./storage";

export type SignIn =
  | { state: "checking" }
  | { state: "signed-in"; token: string; me: Me }
  | { state: "signed-out"; relay: boolean; staleLink: boolean }
  | { state: "share-ended" }
  | { state: "failed"; error: Error; retry: () => void };

const listeners = new Set<() => void>();
let current: SignIn = { state: "checking" };
let latestCheck = 0;
/** The id of the relay's user who was last signed in at this page. */
let lastUser: string | null = null;
const userListeners = new Set<() => void>();

export function useSignIn(): SignIn {
  return useSyncExternalStore(subscribe, () => current);
}

export function heldToken(): string | null {
  return current.state === "signed-in" ? current.token : null;
}

/** Signs in from the address, now and whenever a link is pasted here or opened in another tab. */
export function startSignIn(): void {
  if (!followLink()) {
    void check(byStoredTokens);
  }
  addEventListener("hashchange", followLink);
  addEventListener("storage", ({ key }) => {
    // A null key means that the whole storage was cleared, as signing out does.
    if (key === null) {
      changeUser(null);
    }
    if (key === TOKEN_KEY || key === null) {
      void check(byStoredTokens);
    }
  });
}

/** For what a module holds in memory: `forget` is called before another user gets the page. */
export function onChangeOfUser(forget: () => void): void {
  userListeners.add(forget);
}

export function signInWith(token: string): Promise<void> {
  storeToken(token);
  return check(() => asUser(token));
}

/** Signs out, unless the refusal was of a token that has been replaced since. */
export function noteRefusal(authorization: string | null): void {
  if (current.state === "signed-in" && authorization === bearer(current.token)) {
    const { relay, shared_session } = current.me;
    publish(
      shared_session ? { state: "share-ended" } : { state: "signed-out", relay, staleLink: false },
    );
  }
}

/** Loads the pages anew, so that nothing of this user's stays in their memory either. */
export function forgetUser(): void {
  forgetEverything();
  location.assign("/");
}

export function stopBeingGuest(): void {
  storeShare(sessionInAddress(), null);
  location.assign("/");
}

/** Takes a sign-in code or a guest's token out of the address, if it has one, and uses it. */
function followLink(): boolean {
  const fragment = new URLSearchParams(location.hash.slice(1));
  const [code, share] = [fragment.get("code"), fragment.get("share")];
  if (share !== null) {
    const session = sessionInAddress();
    storeShare(session, share);
    void check(() => byShare(session, share));
  } else if (code !== null) {
    void check(() => byCode(code));
  } else {
    return false;
  }
  history.replaceState(history.state, "", location.pathname + location.search);
  return true;
}

function byStoredTokens(): Promise<SignIn> {
  const session = sessionInAddress();
  const share = storedShare(session);
  return share === null ? asUser(storedToken()) : byShare(session, share);
}

/** The session's own user has no need of its share link, and keeps their own rights. */
async function byShare(session: string, share: string): Promise<SignIn> {
  const token = storedToken();
  if (token !== null && session !== "" && (await opensSession(token, session))) {
    storeShare(session, null);
    return asUser(token);
  }
  return asGuest(share);
}

async function asUser(token: string | null): Promise<SignIn> {
  const me = token && (await holderOf(token));
  return me
    ? { state: "signed-in", token, me }
    : { state: "signed-out", relay: await isRelay(), staleLink: false };
}

/**
 * Accepts only a guest's token. Otherwise a link could sign its reader in to someone else's
 * account.
 */
async function asGuest(token: string): Promise<SignIn> {
  const me = await holderOf(token);
  return me?.shared_session ? { state: "signed-in", token, me } : { state: "share-ended" };
}

/** Only a laptop has codes. On a relay, any user could pass a token of their own off as one. */
async function byCode(code: string): Promise<SignIn> {
  const already = await asUser(heldToken() ?? storedToken());
  if (already.state !== "signed-out" || already.relay) {
    return already;
  }
  const token = await tokenForCode(code);
  if (token === null) {
    return { ...already, staleLink: true };
  }
  storeToken(token);
  return asUser(token);
}

async function check(find: () => Promise<SignIn>): Promise<void> {
  const thisCheck = ++latestCheck;
  const found = await find().catch(
    (error: Error): SignIn => ({ state: "failed", error, retry: () => void check(find) }),
  );
  if (thisCheck === latestCheck) {
    publish(found);
  }
}

function sessionInAddress(): string {
  return /^\/s\/([^/]+)/.exec(location.pathname)?.[1] ?? "";
}

function subscribe(listener: () => void): () => void {
  listeners.add(listener);
  return () => listeners.delete(listener);
}

/**
 * A refused token is not a change of user, so the same user can sign in again and find their
 * drafts.
 */
function changeUser(user: string | null): void {
  lastUser = user;
  forgetUsersBut(user);
  for (const forget of userListeners) {
    forget();
  }
}

function publish(next: SignIn): void {
  if (next.state === "signed-in" && next.me.relay && next.me.user && next.me.user.id !== lastUser) {
    changeUser(next.me.user.id);
  }
  current = next;
  for (const listener of listeners) {
    listener();
  }
}
