// Who is at the pages, and so what the pages offer. The API decides what is allowed.

import { createContext, useContext } from "react";
import type { Me } from "../api/model";

export const ME_KEY = ["me"];

/** Null outside the sign-in gate. */
export const MeContext = createContext<Me | null>(null);

export function useIsRelay(): boolean {
  return useContext(MeContext)?.relay ?? false;
}

export function useIsGuest(): boolean {
  return Boolean(useContext(MeContext)?.shared_session);
}

/** The signed-in user of a relay. A laptop has no accounts. */
export function useAccount(): Me["user"] {
  const me = useContext(MeContext);
  return me?.relay ? me.user : null;
}

/**
 * Whether the user may edit the catalog and providers: a relay's administrator, or a laptop's user.
 */
export function useManages(): boolean {
  const me = useContext(MeContext);
  return me !== null && (!me.relay || me.user?.admin === true);
}
