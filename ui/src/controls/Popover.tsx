// A button in a bar, and the panel that it opens above itself.

import { Popover as Base } from "@base-ui/react/popover";
import { type ReactNode, useRef } from "react";

interface Props {
  title: string;
  /** Drawn at the far end of the title's line. */
  aside: ReactNode;
  /** The button's name. */
  label: string;
  /** What the button shows. */
  face: ReactNode;
  open?: boolean;
  onOpenChange?: (open: boolean) => void;
  /** The panel's content. An element with `data-autofocus` takes the focus. */
  children: ReactNode;
}

export function Popover({ title, aside, label, face, children, ...state }: Props) {
  const popup = useRef<HTMLDivElement>(null);
  return (
    <Base.Root {...state}>
      <Base.Trigger aria-label={label} title={label} className="bar-button">
        {face}
      </Base.Trigger>
      <Base.Portal>
        <Base.Positioner side="top" align="start" sideOffset={6} collisionPadding={12}>
          <Base.Popup
            ref={popup}
            initialFocus={() =>
              popup.current?.querySelector<HTMLElement>("[data-autofocus]") ?? popup.current
            }
            className="flex max-h-(--available-height) w-88 max-w-(--available-width) flex-col rounded-xl border border-line bg-page shadow-lg outline-none"
          >
            <div className="flex h-9 shrink-0 items-center justify-between border-b border-line px-3 text-xs">
              <Base.Title className="text-sm font-semibold">{title}</Base.Title>
              {aside}
            </div>
            {children}
          </Base.Popup>
        </Base.Positioner>
      </Base.Portal>
    </Base.Root>
  );
}
