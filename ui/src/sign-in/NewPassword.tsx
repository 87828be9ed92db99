// The two fields in which a password is chosen. Their form cannot be sent until they agree.

import { useState } from "react";
import { TextBox } from "../controls/Labelled";

const SHORTEST = 12;

interface Props {
  value: string;
  autoFocus?: boolean;
  onChange: (password: string) => void;
}

export function NewPassword({ value, autoFocus, onChange }: Props) {
  const [repeated, setRepeated] = useState("");
  const field = { type: "password", autoComplete: "new-password", required: true };
  return (
    <>
      <TextBox
        {...field}
        label="New password"
        hint={`At least ${SHORTEST} characters. A few words will do.`}
        minLength={SHORTEST}
        autoFocus={autoFocus}
        value={value}
        onChange={onChange}
      />
      <TextBox
        {...field}
        label="Repeat it"
        ref={(input) => input?.setCustomValidity(repeated === value ? "" : "The passwords differ.")}
        value={repeated}
        onChange={setRepeated}
      />
    </>
  );
}
