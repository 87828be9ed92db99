// An error message, shown next to the action that failed.

import type { ReactNode } from "react";

export function Problem({ children }: { children: ReactNode }) {
  return (
    <p role="alert" className="rounded-md bg-bad-wash px-3 py-2 text-left text-bad wrap-anywhere">
      {children}
    </p>
  );
}
