// Shows its children to a signed-in user, and tells anyone else how to sign in.

import type { ReactNode } from "react";
import { Code, CodeLine } from "../controls/Code";
import { Failure, Loading, Placeholder } from "../controls/Placeholder";
import { Page } from "../shell/Page";
import { useSignIn } from "./sign-in";

export function SignInGate({ children }: { children: ReactNode }) {
  const signIn = useSignIn();
  if (signIn.state === "signed-in") {
    return children;
  }
  return (
    <Page title="Sign in">
      {signIn.state === "checking" && <Loading what="Signing in" />}
      {signIn.state === "failed" && (
        <Failure title="Could not sign in" error={signIn.error} onRetry={signIn.retry} />
      )}
      {signIn.state === "signed-out" && <SignedOut staleLink={signIn.staleLink} />}
    </Page>
  );
}

function SignedOut({ staleLink }: { staleLink: boolean }) {
  return (
    <Placeholder icon="lock" title="You are signed out">
      {staleLink && (
        <p>That link no longer works: its code ends with the Staple that printed it.</p>
      )}
      <p>
        To sign in, open the link that <Code>staple up</Code> printed in your terminal. It looks
        like this:
      </p>
      <CodeLine>{`${location.origin}/s/…#code=…`}</CodeLine>
    </Placeholder>
  );
}
