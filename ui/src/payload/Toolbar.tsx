// The strip of controls at the top of each view of a payload. Its end is left free for the
// switch between views.

import type { ReactNode } from "react";

export function Toolbar({ children }: { children: ReactNode }) {
  return (
    <div className="flex h-8 shrink-0 items-center gap-1 border-b border-line pr-32 pl-1.5">
      {children}
    </div>
  );
}
