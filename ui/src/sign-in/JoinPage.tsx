// The page at /ui/join#invitation=…, where someone makes an account or chooses a new password.

import { useMutation, useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { Link } from "wouter";
import { navigate, useLocationProperty } from "wouter/use-browser-location";
import { hasStatus } from "../api/failure";
import { useReading } from "../api/reading";
import { TextBox } from "../controls/Labelled";
import { Loaded } from "../controls/Loaded";
import { Placeholder } from "../controls/Placeholder";
import { Page } from "../shell/Page";
import { termsOf, tokenForJoining } from "./anonymous";
import { DoorForm } from "./DoorForm";
import { NewPassword } from "./NewPassword";
import { signInWith, useSignIn } from "./sign-in";

export const JOIN = "/ui/join";

export function JoinPage() {
  const fragment = useLocationProperty(() => location.hash.slice(1));
  const invitation = new URLSearchParams(fragment).get("invitation") ?? "";
  return (
    <Page title="Join">
      <Invited key={invitation} invitation={invitation} />
    </Page>
  );
}

function Invited({ invitation }: { invitation: string }) {
  const reading = useReading(
    useQuery({
      queryKey: ["invitation", invitation],
      queryFn: () => termsOf(invitation),
      refetchOnWindowFocus: false,
      gcTime: 0,
    }),
  );
  if (hasStatus(reading.error, 404)) {
    return (
      <Placeholder icon="lock" title="This link no longer works">
        <p>It has been used, has expired or was withdrawn. Ask an administrator for a new one.</p>
        <Link href="/" className="link">
          Sign in
        </Link>
      </Placeholder>
    );
  }
  return (
    <Loaded what="the invitation" reading={reading}>
      {(terms) => <JoinForm invitation={invitation} {...terms} />}
    </Loaded>
  );
}

interface JoinProps {
  invitation: string;
  /** The account's name, if the account exists already. */
  name: string | null;
  admin: boolean;
  /** The account has a password already, and so keeps its name. */
  reset: boolean;
}

function JoinForm({ invitation, name: known, admin, reset }: JoinProps) {
  const [name, setName] = useState(known ?? "");
  const [password, setPassword] = useState("");
  const signIn = useSignIn();
  const signedInAs = signIn.state === "signed-in" ? signIn.me.user?.name : undefined;
  const join = useMutation({
    mutationFn: () => tokenForJoining({ invitation, name: name.trim(), password }).then(signInWith),
    onSuccess: () => navigate("/", { replace: true }),
  });
  const role = admin ? ", as an administrator" : "";
  return (
    <DoorForm
      title={known === null ? "Join this relay" : "Choose a password"}
      lead={
        known === null
          ? `You are invited to ${location.host}${role}.`
          : `For ${known} at ${location.host}${role}.`
      }
      action={known === null ? "Join" : "Set the password"}
      status={join}
      onSubmit={join.mutate}
      footer={
        signedInAs &&
        signedInAs !== known &&
        `This browser is signed in as ${signedInAs}. If you continue, the link is used up and this browser switches accounts.`
      }
    >
      <TextBox
        label="Name"
        hint={
          reset ? "The account keeps its name." : "Letters, digits and . _ - @ +, with no spaces."
        }
        readOnly={reset}
        name="username"
        autoComplete="username"
        autoFocus={known === null}
        required
        value={name}
        onChange={setName}
      />
      <NewPassword value={password} autoFocus={known !== null} onChange={setPassword} />
    </DoorForm>
  );
}
