// A box for a password, with the button that shows what is in it.

import { type ReactNode, useState } from "react";
import { Button } from "./Button";

export interface Masking {
  type: "password" | "text";
  autoComplete: string;
}

interface Props {
  /** The field's name, used in the accessible name of the Show button. */
  name: string;
  /** Draws the input, and must spread `masking` onto it. */
  children: (masking: Masking) => ReactNode;
}

export function Masked({ name, children }: Props) {
  const [shown, setShown] = useState(false);
  const action = shown ? "Hide" : "Show";
  return (
    <div className="flex items-start gap-1">
      {/* With "off", a browser would still fill in the password that it has saved for a relay. */}
      {children({ type: shown ? "text" : "password", autoComplete: "new-password" })}
      <span className="flex w-11 shrink-0 flex-col pt-0.5">
        <Button
          weight="quiet"
          aria-label={`${action} ${name}`}
          title="The browser does not store this value, so a reload empties it"
          onClick={() => setShown(!shown)}
        >
          {action}
        </Button>
      </span>
    </div>
  );
}
