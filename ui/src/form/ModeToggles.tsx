// Switches a form between its fields and JSON.

import { useRef } from "react";
import { Toggles } from "../controls/Toggles";

const MODES = ["Form", "JSON"] as const;
export type Mode = (typeof MODES)[number];

interface Props {
  label: string;
  value: Mode;
  onChange: (mode: Mode) => void;
}

/**
 * While a box is invalid, switching only points at that box: the other mode would show an older
 * value.
 */
export function ModeToggles({ label, value, onChange }: Props) {
  const toggles = useRef<HTMLFieldSetElement>(null);
  function change(mode: Mode): void {
    if (toggles.current?.form?.reportValidity()) {
      onChange(mode);
    }
  }
  return <Toggles ref={toggles} label={label} names={MODES} value={value} onChange={change} />;
}
