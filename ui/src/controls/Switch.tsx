// An on/off switch, whose state shows in the knob's place as well as in its colour.

import type { ComponentProps } from "react";

interface Props extends Omit<ComponentProps<"button">, "className" | "onChange" | "onClick"> {
  on: boolean;
  onChange: (on: boolean) => void;
}

export function Switch({ on, onChange, ...button }: Props) {
  return (
    <button
      type="button"
      role="switch"
      aria-checked={on}
      onClick={() => onChange(!on)}
      className={`flex h-5 w-9 shrink-0 items-center rounded-full p-0.5 outline-offset-2 ${on ? "bg-accent" : "bg-muted/70"}`}
      {...button}
    >
      <span
        className={`size-4 rounded-full bg-page motion-safe:transition-transform ${on ? "translate-x-4" : ""}`}
      />
    </button>
  );
}
