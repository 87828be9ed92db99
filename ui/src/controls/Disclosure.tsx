// A folded section, whose content is drawn only while it is unfolded.

import { type ReactNode, useState } from "react";
import { Icon } from "./Icon";

export function Disclosure({ summary, children }: { summary: ReactNode; children: ReactNode }) {
  const [open, setOpen] = useState(false);
  return (
    <details onToggle={(event) => setOpen(event.currentTarget.open)}>
      <summary className="flex min-h-7 list-none items-center gap-2 px-3 py-1 text-xs hover:bg-hover">
        <Icon name="chevron" className={`-mx-0.5 size-3 text-muted ${open ? "rotate-90" : ""}`} />
        {summary}
      </summary>
      {open && children}
    </details>
  );
}
