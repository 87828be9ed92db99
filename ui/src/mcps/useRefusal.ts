// Tells when a failure for want of a sign-in is out of date, because the user has signed in since.

import { useEffect, useReducer } from "react";
import type { Mcp } from "../api/model";

/** The failures that a sign-in will end. A failure can outlive the views that show it. */
const awaitingSignIn = new WeakSet<object>();

/**
 * `refusal` is the failure, or null if there is none. A server can also refuse a user who is signed
 * in, for want of a scope, so being signed in is not enough. Pass `onSignedIn` to `SignIn`.
 */
export function useRefusal({ sign_in: { state } }: Mcp, refusal: object | null) {
  const [, redraw] = useReducer((count: number) => count + 1, 0);
  useEffect(() => {
    if (refusal && (state === "signed_out" || state === "failed")) {
      awaitingSignIn.add(refusal);
    }
  }, [refusal, state]);
  return {
    isOver: refusal !== null && state === "signed_in" && awaitingSignIn.has(refusal),
    onSignedIn(): void {
      if (refusal) {
        awaitingSignIn.add(refusal);
        redraw();
      }
    },
  };
}
