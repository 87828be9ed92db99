// A checkbox with its label, which can also stand for some but not all of a group.

import type { ReactNode } from "react";

interface Props {
  checked: boolean | "mixed";
  disabled?: boolean;
  onChange: (checked: boolean) => void;
  /** The name of a checkbox that has no words beside it. */
  label?: string;
  children?: ReactNode;
}

export function Checkbox({ checked, disabled, onChange, label, children }: Props) {
  return (
    <label className="flex min-w-0 flex-1 items-center gap-2 self-stretch has-enabled:cursor-pointer">
      <input
        type="checkbox"
        aria-label={label}
        ref={(input) => {
          if (input) {
            input.indeterminate = checked === "mixed";
          }
        }}
        checked={checked === true}
        disabled={disabled}
        onChange={(event) => onChange(event.target.checked)}
        className="size-3.5 shrink-0 accent-accent outline-offset-2"
      />
      {children}
    </label>
  );
}
