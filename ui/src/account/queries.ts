// Reads and changes the user's own password and tokens.

import { useMutation, useQuery } from "@tanstack/react-query";
import { useContext } from "react";
import { useChangeOf } from "../api/change";
import { api } from "../api/client";
import { dataOf, successOf } from "../api/failure";
import { useReading } from "../api/reading";
import { ME_KEY, MeContext } from "../sign-in/me";
import { forgetUser } from "../sign-in/sign-in";

const REFRESH_MS = 5000;

/** Nested under the user's query key, since a new password signs other browsers out. */
const TOKENS_KEY = [...ME_KEY, "tokens"];

export function useTokens() {
  return useReading(
    useQuery({
      queryKey: TOKENS_KEY,
      queryFn: ({ signal }) => dataOf(api.GET("/api/v1/tokens", { signal })),
      refetchInterval: REFRESH_MS,
    }),
  );
}

export function useNewToken() {
  return useChangeOf(TOKENS_KEY, (name: string) =>
    dataOf(api.POST("/api/v1/tokens", { body: { name } })),
  );
}

export function useRevokeToken(id: string) {
  return useChangeOf(TOKENS_KEY, () => revoke(id));
}

export function useChangePassword() {
  return useChangeOf(ME_KEY, (body: { current_password?: string; new_password: string }) =>
    successOf(api.POST("/api/v1/me/password", { body })),
  );
}

/**
 * The browser forgets its token even if the relay cannot be told, since the computer may be shared.
 */
export function useSignOut() {
  const id = useContext(MeContext)?.token_id;
  return useMutation({ mutationFn: async () => id && revoke(id), onSettled: forgetUser });
}

function revoke(id: string) {
  return successOf(api.DELETE("/api/v1/tokens/{id}", { params: { path: { id } } }));
}
