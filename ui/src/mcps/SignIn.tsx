// Signs an MCP in to its server with OAuth, which the user approves in another tab.

import { useEffect, useEffectEvent, useRef } from "react";
import type { Mcp } from "../api/model";
import { Button } from "../controls/Button";
import { Problem } from "../controls/Problem";
import { CalendarTime } from "../format/Time";
import { useCancelSignIn, useDisconnect, useSignIn } from "./changes";
import { RowsLink } from "./RowsLink";
import { SignInBadge } from "./SignInBadge";

interface Props {
  /** Must come from `useMcp`, whose polling brings the outcome of the sign-in. */
  mcp: Mcp;
  onSignedIn?: () => void;
  /** Runs before a sign-in, which goes ahead only if this answers true. */
  prepare?: () => Promise<boolean>;
}

export function SignIn({ mcp, onSignedIn, prepare }: Props) {
  const { state, error } = mcp.sign_in;
  const signIn = useSignIn(mcp.id);
  const disconnect = useDisconnect(mcp.id);
  const cancel = useCancelSignIn(mcp.id);
  const ending = state === "waiting" ? cancel : disconnect;
  const endingError = cancel.error ?? disconnect.error;
  const failure = signIn.isPending ? null : (signIn.error?.message ?? error);
  const address = state === "waiting" ? signIn.data?.authorization_url : undefined;

  // A server that approves at once may never be seen in the state "waiting".
  const awaited = useRef(false);
  const announce = useEffectEvent(() => onSignedIn?.());
  useEffect(() => {
    if (signIn.isPending || state === "waiting") {
      awaited.current = true;
    } else if (awaited.current) {
      awaited.current = false;
      if (state === "signed_in" && !signIn.isError && error === null && cancel.isIdle) {
        announce();
      }
    }
  }, [state, signIn.isPending, signIn.isError, error, cancel.isIdle]);

  async function begin() {
    if (!signIn.isPending && (prepare === undefined || (await prepare()))) {
      cancel.reset();
      disconnect.reset();
      signIn.mutate(undefined, {
        onSuccess: ({ authorization_url }) =>
          window.open(authorization_url, "_blank", "noreferrer"),
      });
    }
  }

  return (
    <div className="flex flex-col gap-2 text-left">
      <div className="flex flex-wrap items-center gap-2">
        <Button
          weight={state === "signed_in" || state === "waiting" ? "normal" : "primary"}
          icon={signIn.isPending ? "spinner" : "lock"}
          aria-disabled={signIn.isPending}
          onClick={begin}
        >
          {state === "signed_in" || state === "waiting" ? "Sign in again" : "Sign in"}
        </Button>
        {(state === "signed_in" || state === "waiting") && (
          // Cancel must not turn into Disconnect under the keyboard's focus.
          <Button key={state} onClick={() => ending.mutate(undefined, { onSuccess: signIn.reset })}>
            {state === "waiting" ? "Cancel" : "Disconnect"}
          </Button>
        )}
        <span role="status" className="flex">
          <SignInBadge mcp={mcp} />
        </span>
      </div>
      {state === "waiting" && (
        <p className="text-muted">
          Finish signing in at the server's own page.{" "}
          {address && (
            <a href={address} target="_blank" rel="noreferrer" className="link">
              Open the sign-in page
            </a>
          )}
        </p>
      )}
      {state === "signed_in" && <Grant {...mcp.sign_in} />}
      {failure && (
        <Problem>
          {state === "signed_in" &&
            "The last sign-in failed, and the earlier one is still in use. "}
          {failure} <RowsLink mcp={mcp} />
        </Problem>
      )}
      {endingError && <Problem>{endingError.message}</Problem>}
    </div>
  );
}

function Grant({ issuer, scope, expires_at }: Mcp["sign_in"]) {
  const facts = [
    { name: "Issuer", value: issuer },
    { name: "Scope", value: scope },
    { name: "Token expires", value: expires_at && <CalendarTime time={expires_at} /> },
  ];
  return (
    <dl className="grid grid-cols-[auto_minmax(0,1fr)] gap-x-3 text-xs/5">
      {facts
        .filter(({ value }) => value)
        .map(({ name, value }) => (
          <div key={name} className="contents">
            <dt className="text-muted">{name}</dt>
            <dd className="wrap-anywhere">{value}</dd>
          </div>
        ))}
    </dl>
  );
}
