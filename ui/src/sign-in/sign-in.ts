// Trades the code in the terminal's link for a token, keeps it, and knows whether it still works.

import createClient from "openapi-fetch";
import { useSyncExternalStore } from "react";
import { dataOf, hasStatus } from "../api/failure";
import type { paths } from "../api/schema";

export type SignIn =
  | { state: "checking" }
  | { state: "signed-in" }
  | { state: "signed-out"; staleLink: boolean }
  | { state: "failed"; error: Error; retry: () => void };

const STORAGE_KEY = "staple.token";

/** Unlike the pages' own client, this one presents only the secret that it is handed. */
const anonymous = createClient<paths>({ credentials: "omit" });
const listeners = new Set<() => void>();
let current: SignIn = { state: "checking" };
let token = readStoredToken();

export function useSignIn(): SignIn {
  return useSyncExternalStore(subscribe, () => current);
}

export function heldToken(): string | null {
  return token;
}

export function bearer(secret: string): string {
  return `Bearer ${secret}`;
}

/** Signs out, unless the refusal was of a token that has been replaced since. */
export function noteRefusal(authorization: string | null): void {
  if (token !== null && authorization === bearer(token) && current.state === "signed-in") {
    publish({ state: "signed-out", staleLink: false });
  }
}

/** Signs in from the address, now and whenever a link is pasted here or opened in another tab. */
export function startSignIn(): void {
  if (!redeemCodeInAddress()) {
    publish(token === null ? { state: "signed-out", staleLink: false } : { state: "signed-in" });
  }
  addEventListener("hashchange", redeemCodeInAddress);
  addEventListener("storage", ({ key, newValue }) => {
    if (key === STORAGE_KEY && newValue !== null) {
      token = newValue;
      publish({ state: "signed-in" });
    }
  });
}

function redeemCodeInAddress(): boolean {
  const code = new URLSearchParams(location.hash.slice(1)).get("code");
  if (code === null) {
    return false;
  }
  history.replaceState(history.state, "", location.pathname + location.search);
  void redeem(code);
  return true;
}

async function redeem(code: string): Promise<void> {
  try {
    if (token === null || !(await isAccepted(token))) {
      // Encoded, so that a mangled link is refused by Staple and not by the browser's `Headers`.
      const headers = { Authorization: bearer(encodeURI(code)) };
      keep((await dataOf(anonymous.POST("/api/v1/tokens", { headers }))).token);
    }
    publish({ state: "signed-in" });
  } catch (error) {
    publish(
      hasStatus(error, 401)
        ? { state: "signed-out", staleLink: true }
        : { state: "failed", error: error as Error, retry: () => void redeem(code) },
    );
  }
}

async function isAccepted(secret: string): Promise<boolean> {
  try {
    await dataOf(anonymous.GET("/api/v1/sessions", { headers: { Authorization: bearer(secret) } }));
    return true;
  } catch (error) {
    if (hasStatus(error, 401)) {
      return false;
    }
    throw error;
  }
}

function keep(secret: string): void {
  token = secret;
  try {
    localStorage.setItem(STORAGE_KEY, secret);
  } catch {
    // With storage blocked, the token lasts as long as the page.
  }
}

function readStoredToken(): string | null {
  try {
    return localStorage.getItem(STORAGE_KEY);
  } catch {
    return null;
  }
}

function subscribe(listener: () => void): () => void {
  listeners.add(listener);
  return () => listeners.delete(listener);
}

function publish(next: SignIn): void {
  current = next;
  for (const listener of listeners) {
    listener();
  }
}
