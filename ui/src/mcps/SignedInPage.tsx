// The page at /ui/signed-in, where a relay finishes a sign-in to a server as the user who is here.

import { useQuery } from "@tanstack/react-query";
import { api } from "../api/client";
import { successOf } from "../api/failure";
import { Loading, Placeholder } from "../controls/Placeholder";
import { Page } from "../shell/Page";

export function SignedInPage() {
  const query = new URLSearchParams(location.hash.slice(1)).get("redirect") ?? "";
  // An authorization code works only once, so this request is never repeated.
  const { isPending, error } = useQuery({
    queryKey: ["signed-in", query],
    queryFn: () => successOf(api.POST("/api/v1/sign-ins/finish", { body: { query } })),
    retry: false,
    staleTime: "static",
  });

  return (
    <Page title="Sign-in">
      {isPending ? (
        <Loading what="Signing in" />
      ) : error ? (
        <Placeholder icon="alert" tone="bad" title="Staple could not sign in">
          <p role="alert" className="wrap-anywhere">
            {error.message}
          </p>
        </Placeholder>
      ) : (
        <Placeholder icon="check" tone="good" title="Staple is signed in">
          <p>You can close this tab.</p>
        </Placeholder>
      )}
    </Page>
  );
}
