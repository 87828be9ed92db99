// Tabs within a page. The arrow keys move among them.

import type { KeyboardEvent } from "react";

interface Props<Name extends string> {
  label: string;
  /** The id of the element that has the role `tabpanel`. */
  panel: string;
  names: readonly Name[];
  value: Name;
  onChange: (name: Name) => void;
}

export function Tabs<Name extends string>({ label, panel, names, value, onChange }: Props<Name>) {
  function onKeyDown({ key, currentTarget }: KeyboardEvent) {
    const step = { ArrowLeft: -1, ArrowRight: 1 }[key];
    if (step) {
      const index = (names.indexOf(value) + step + names.length) % names.length;
      onChange(names[index] ?? value);
      currentTarget.querySelectorAll("button")[index]?.focus();
    }
  }

  return (
    <div role="tablist" aria-label={label} onKeyDown={onKeyDown} className="flex shrink-0">
      {names.map((name) => (
        <button
          key={name}
          type="button"
          role="tab"
          aria-selected={name === value}
          aria-controls={panel}
          tabIndex={name === value ? 0 : -1}
          onClick={() => onChange(name)}
          className="h-9 border-y-2 border-transparent px-2.5 font-medium text-muted hover:text-ink aria-selected:border-b-accent aria-selected:text-ink"
        >
          {name}
        </button>
      ))}
    </div>
  );
}
