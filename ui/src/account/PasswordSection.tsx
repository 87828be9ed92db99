// Changes the user's password.

import { useState } from "react";
import type { User } from "../api/model";
import { Button } from "../controls/Button";
import { FormDialog } from "../controls/FormDialog";
import { TextBox } from "../controls/Labelled";
import { Section } from "../controls/Section";
import { NewPassword } from "../sign-in/NewPassword";
import { useChangePassword } from "./queries";

export function PasswordSection({ account }: { account: User }) {
  const [stage, setStage] = useState<"closed" | "open" | "changed">("closed");
  return (
    <Section title="Password" purpose="A new password signs your other browsers out.">
      <div className="flex flex-wrap items-center gap-3">
        <Button icon="lock" onClick={() => setStage("open")}>
          Change the password
        </Button>
        <p role="status" className="text-muted">
          {stage === "changed" && "Your password is changed."}
        </p>
      </div>
      {stage === "open" && (
        <PasswordDialog
          account={account}
          onChanged={() => setStage("changed")}
          onClose={() => setStage("closed")}
        />
      )}
    </Section>
  );
}

interface DialogProps {
  account: User;
  onChanged: () => void;
  onClose: () => void;
}

function PasswordDialog({ account, onChanged, onClose }: DialogProps) {
  const [current, setCurrent] = useState<string>();
  const [chosen, setChosen] = useState("");
  const change = useChangePassword();
  return (
    <FormDialog
      title="Change your password"
      action="Change it"
      status={change}
      onSubmit={() =>
        change.mutate({ current_password: current, new_password: chosen }, { onSuccess: onChanged })
      }
      onClose={onClose}
    >
      {/* This field tells a password manager whose password this is. */}
      <input hidden readOnly autoComplete="username" value={account.name} />
      {account.has_password && (
        <TextBox
          label="Current password"
          type="password"
          autoComplete="current-password"
          required
          value={current ?? ""}
          onChange={setCurrent}
        />
      )}
      <NewPassword value={chosen} onChange={setChosen} />
    </FormDialog>
  );
}
