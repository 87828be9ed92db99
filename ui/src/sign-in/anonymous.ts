// The calls that are made before the pages hold a token. Each presents only what it is handed.

import createClient from "openapi-fetch";
import { dataOf, hasStatus } from "../api/failure";
import type { Me } from "../api/model";
import type { paths } from "../api/schema";

const anonymous = createClient<paths>({ credentials: "omit" });

/** Encoded, so that a mangled link is refused by Staple and not by the browser's `Headers`. */
export function bearer(secret: string): string {
  return `Bearer ${encodeURI(secret)}`;
}

const presenting = (secret: string) => ({ headers: { Authorization: bearer(secret) } });

export async function isRelay(): Promise<boolean> {
  return (await dataOf(anonymous.GET("/auth/info"))).relay;
}

export function holderOf(token: string): Promise<Me | null> {
  return unlessRefused(dataOf(anonymous.GET("/api/v1/me", presenting(token))));
}

/** Whether the session is one of those that the token's holder can open. */
export async function opensSession(token: string, id: string): Promise<boolean> {
  const call = anonymous.GET("/api/v1/sessions/{id}", {
    ...presenting(token),
    params: { path: { id } },
  });
  try {
    await dataOf(call);
    return true;
  } catch (error) {
    if ([401, 403, 404].some((status) => hasStatus(error, status))) {
      return false;
    }
    throw error;
  }
}

export async function tokenForCode(code: string): Promise<string | null> {
  const call = anonymous.POST("/api/v1/tokens", presenting(code));
  return (await unlessRefused(dataOf(call)))?.token ?? null;
}

export async function tokenForPassword(body: { name: string; password: string }) {
  return (await dataOf(anonymous.POST("/auth/sign-in", { body }))).token;
}

export function termsOf(invitation: string) {
  return dataOf(anonymous.POST("/auth/invitation", { body: { invitation } }));
}

export async function tokenForJoining(body: {
  invitation: string;
  name: string;
  password: string;
}) {
  return (await dataOf(anonymous.POST("/auth/join", { body }))).token;
}

async function unlessRefused<Data>(call: Promise<Data>): Promise<Data | null> {
  try {
    return await call;
  } catch (error) {
    if (hasStatus(error, 401)) {
      return null;
    }
    throw error;
  }
}
