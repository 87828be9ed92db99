// Signs in to a relay. It stands in for the page that was asked for, so the address stays as it is.

import { useMutation } from "@tanstack/react-query";
import { useState } from "react";
import { TextBox } from "../controls/Labelled";
import { tokenForPassword } from "./anonymous";
import { DoorForm } from "./DoorForm";
import { signInWith } from "./sign-in";

export function PasswordForm() {
  const [name, setName] = useState("");
  const [password, setPassword] = useState("");
  const signIn = useMutation({
    mutationFn: () => tokenForPassword({ name: name.trim(), password }).then(signInWith),
  });
  return (
    <DoorForm
      title="Sign in to this relay"
      lead={location.host}
      action="Sign in"
      status={signIn}
      onSubmit={signIn.mutate}
      footer="No account, or a forgotten password? Ask one of this relay's administrators for a link."
    >
      <TextBox
        label="Name"
        name="username"
        autoComplete="username"
        autoFocus
        required
        value={name}
        onChange={setName}
      />
      <TextBox
        label="Password"
        name="password"
        type="password"
        autoComplete="current-password"
        required
        value={password}
        onChange={setPassword}
      />
    </DoorForm>
  );
}
