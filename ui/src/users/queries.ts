// Reads and changes a relay's users and invitations, which only an administrator may.

import { useQuery } from "@tanstack/react-query";
import { useChangeOf } from "../api/change";
import { api } from "../api/client";
import { dataOf, successOf } from "../api/failure";
import { useReading } from "../api/reading";
import { ME_KEY } from "../sign-in/me";

const REFRESH_MS = 2000;

/** Nested under the signed-in user's query key, since administrators can demote themselves. */
const USERS_KEY = [...ME_KEY, "users"];

const at = (id: string) => ({ params: { path: { id } } });

/** Reads both lists together, since joining turns an invitation into a user. */
export function useUsersAndInvitations() {
  return useReading(
    useQuery({
      queryKey: USERS_KEY,
      async queryFn({ signal }) {
        const [{ users }, { invitations }] = await Promise.all([
          dataOf(api.GET("/api/v1/users", { signal })),
          dataOf(api.GET("/api/v1/invitations", { signal })),
        ]);
        return { users, invitations };
      },
      refetchInterval: REFRESH_MS,
    }),
  );
}

export function useSetAdministrator(id: string) {
  return useChangeOf(ME_KEY, (admin: boolean) =>
    dataOf(api.PATCH("/api/v1/users/{id}", { ...at(id), body: { admin } })),
  );
}

export function useRemoveUser(id: string) {
  return useChangeOf(USERS_KEY, () => successOf(api.DELETE("/api/v1/users/{id}", at(id))));
}

/** With a `user_id`, the link resets that user's password. */
export function useInvite() {
  return useChangeOf(USERS_KEY, (body: { admin?: boolean; note?: string; user_id?: string }) =>
    dataOf(api.POST("/api/v1/invitations", { body })),
  );
}

export function useWithdraw(id: string) {
  return useChangeOf(USERS_KEY, () => successOf(api.DELETE("/api/v1/invitations/{id}", at(id))));
}
