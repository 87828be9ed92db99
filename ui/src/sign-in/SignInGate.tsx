// Shows its children to a signed-in user or a guest, and gives anyone else the way to sign in.

import { useQuery } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { Cache } from "../api/Cache";
import { api } from "../api/client";
import { dataOf } from "../api/failure";
import type { Me } from "../api/model";
import { Button } from "../controls/Button";
import { Code, CodeLine } from "../controls/Code";
import { Failure, Loading, Placeholder } from "../controls/Placeholder";
import { Page } from "../shell/Page";
import { ME_KEY, MeContext } from "./me";
import { PasswordForm } from "./PasswordForm";
import { stopBeingGuest, useSignIn } from "./sign-in";

/** An administrator may promote or demote the user at any time. */
const REFRESH_MS = 30_000;

export function SignInGate({ children }: { children: ReactNode }) {
  const signIn = useSignIn();
  if (signIn.state === "signed-in") {
    // A cache for each token, so that nobody sees what was read for the one before.
    return (
      <Cache key={signIn.token}>
        <SignedIn as={signIn.me}>{children}</SignedIn>
      </Cache>
    );
  }
  return (
    <Page title={signIn.state === "share-ended" ? "Shared session" : "Sign in"}>
      {signIn.state === "checking" && <Loading what="Signing in" />}
      {signIn.state === "failed" && (
        <Failure title="Could not sign in" error={signIn.error} onRetry={signIn.retry} />
      )}
      {signIn.state === "share-ended" && <ShareEnded />}
      {signIn.state === "signed-out" &&
        (signIn.relay ? <PasswordForm /> : <SignedOut staleLink={signIn.staleLink} />)}
    </Page>
  );
}

function SignedIn({ as, children }: { as: Me; children: ReactNode }) {
  const { data: me } = useQuery({
    queryKey: ME_KEY,
    queryFn: ({ signal }) => dataOf(api.GET("/api/v1/me", { signal })),
    initialData: as,
    enabled: as.relay,
    refetchOnMount: false,
    refetchInterval: REFRESH_MS,
  });
  return <MeContext value={me}>{children}</MeContext>;
}

function SignedOut({ staleLink }: { staleLink: boolean }) {
  return (
    <Placeholder icon="lock" title="You are signed out">
      {staleLink && <p>That link no longer works: the Staple that printed it has stopped.</p>}
      <p>
        To sign in, open the link that <Code>staple up</Code> printed in your terminal. It looks
        like this:
      </p>
      <CodeLine>{`${location.origin}/s/…#code=…`}</CodeLine>
    </Placeholder>
  );
}

function ShareEnded() {
  return (
    <Placeholder icon="lock" title="This link no longer works">
      <p>It was revoked or replaced, or part of it is missing. Ask its sender for a new one.</p>
      <Button onClick={stopBeingGuest}>Go to your own sessions</Button>
    </Placeholder>
  );
}
