// Explains something that is disabled, on hover, on focus or on a tap.

import { Tooltip as Base } from "@base-ui/react/tooltip";
import { type ReactNode, useState } from "react";

export function Tooltip({ text, children }: { text: string; children: ReactNode }) {
  const [open, setOpen] = useState(false);
  return (
    <Base.Root open={open} onOpenChange={setOpen} disableHoverablePopup>
      <div className="relative flex min-w-0 flex-1">
        {children}
        {/* The trigger covers the children, since disabled controls take neither focus nor pointer. */}
        <Base.Trigger
          aria-label={text}
          delay={100}
          closeOnClick={false}
          onClick={() => setOpen(true)}
          className="absolute inset-0 cursor-help! rounded-md"
        />
      </div>
      <Base.Portal>
        <Base.Positioner sideOffset={2}>
          <Base.Popup role="tooltip" className="rounded-md bg-ink px-2 py-1 text-xs text-page">
            {text}
          </Base.Popup>
        </Base.Positioner>
      </Base.Portal>
    </Base.Root>
  );
}
