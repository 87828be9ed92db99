// A text box that grows with what is written in it, and submits its form on Enter.

import type { ComponentProps, KeyboardEvent } from "react";

interface Props extends Omit<ComponentProps<"textarea">, "className" | "onChange" | "onKeyDown"> {
  onChange: (text: string) => void;
  onEscape?: () => void;
}

/** The classes of the frame around a message box and its buttons. */
export const MESSAGE_FRAME =
  "rounded-xl border border-line bg-page shadow-sm has-[textarea:focus]:border-accent";

export function MessageBox({ onChange, onEscape, ...textarea }: Props) {
  function onKeyDown(event: KeyboardEvent<HTMLTextAreaElement>) {
    if (event.nativeEvent.isComposing) {
      return;
    }
    if (event.key === "Enter" && !event.shiftKey) {
      event.preventDefault();
      if (!event.repeat) {
        event.currentTarget.form?.requestSubmit();
      }
    } else if (event.key === "Escape" && onEscape) {
      // A dialog that this key opens must not hear it too.
      event.stopPropagation();
      onEscape();
    }
  }

  return (
    <textarea
      dir="auto"
      {...textarea}
      onChange={(event) => onChange(event.target.value)}
      onKeyDown={onKeyDown}
      className="block field-sizing-content max-h-[40dvh] min-h-12 w-full resize-none px-3.5 pt-3 pb-1 text-prose outline-none placeholder:text-muted"
    />
  );
}
