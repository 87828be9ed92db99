// A row of buttons of which one is pressed.

import type { Ref } from "react";

interface Props<Name extends string> {
  ref?: Ref<HTMLFieldSetElement>;
  label: string;
  names: readonly Name[];
  value: Name;
  onChange: (name: Name) => void;
}

export function Toggles<Name extends string>({ ref, label, names, value, onChange }: Props<Name>) {
  return (
    <fieldset ref={ref} aria-label={label} className="flex shrink-0 rounded-md bg-hover p-0.5">
      {names.map((name) => (
        <button
          key={name}
          type="button"
          aria-pressed={name === value}
          onClick={() => onChange(name)}
          className="h-6 rounded-sm px-2.5 text-xs font-medium text-muted hover:text-ink aria-pressed:bg-page aria-pressed:text-ink aria-pressed:shadow-xs"
        >
          {name}
        </button>
      ))}
    </fieldset>
  );
}
