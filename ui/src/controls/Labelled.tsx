// A form's control under its label, with a hint that a screen reader gives as its description.

import { type ComponentProps, type ReactNode, useId } from "react";

interface Props {
  label: string;
  hint?: ReactNode;
  /** Draws the control, and must spread `link` onto it. */
  children: (link: { id: string; "aria-describedby": string | undefined }) => ReactNode;
}

export function Labelled({ label, hint, children }: Props) {
  const id = useId();
  const hintId = hint ? `${id}-hint` : undefined;
  return (
    <div className="flex min-w-0 flex-col gap-1">
      <label htmlFor={id} className="self-start font-medium">
        {label}
      </label>
      {children({ id, "aria-describedby": hintId })}
      {hint && (
        <p id={hintId} className="text-xs text-muted">
          {hint}
        </p>
      )}
    </div>
  );
}

interface TextBoxProps
  extends Omit<Props, "children">,
    Omit<ComponentProps<"input">, "className" | "onChange"> {
  /** Show the value in a monospace font. */
  mono?: boolean;
  onChange: (value: string) => void;
}

export function TextBox({ label, hint, mono, onChange, ...input }: TextBoxProps) {
  return (
    <Labelled label={label} hint={hint}>
      {(link) => (
        <input
          autoComplete="off"
          autoCapitalize="off"
          spellCheck={false}
          {...link}
          {...input}
          onChange={(event) => onChange(event.target.value)}
          className={`field h-8! read-only:bg-panel read-only:text-muted ${mono ? "font-mono" : ""}`}
        />
      )}
    </Labelled>
  );
}
