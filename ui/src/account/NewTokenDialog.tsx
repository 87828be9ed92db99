// Makes an API token, and shows it once.

import { useState } from "react";
import { Code } from "../controls/Code";
import { FormDialog } from "../controls/FormDialog";
import { TextBox } from "../controls/Labelled";
import { ShownOnce } from "../controls/ShownOnce";
import { useNewToken } from "./queries";

export function NewTokenDialog({ onClose }: { onClose: () => void }) {
  const [name, setName] = useState("");
  const making = useNewToken();
  const result = making.data && {
    title: "Your new token",
    content: (
      <ShownOnce what="the token" secret={making.data.token}>
        Set <Code>STAPLE_RELAY_TOKEN</Code> to it, or send it to the API as a bearer token.
      </ShownOnce>
    ),
  };
  return (
    <FormDialog
      title="New API token"
      action="Create"
      status={making}
      result={result}
      onSubmit={() => making.mutate(name.trim())}
      onClose={onClose}
    >
      <TextBox
        label="Name"
        hint="Say what will use this token, so that you know later which token to revoke."
        required
        pattern=".*\S.*"
        value={name}
        onChange={setName}
      />
    </FormDialog>
  );
}
