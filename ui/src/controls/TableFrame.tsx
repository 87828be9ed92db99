// The border around a table, within which it scrolls sideways on a narrow screen.

import type { ReactNode } from "react";
import { ScrollArea } from "./ScrollArea";

export function TableFrame({ label, children }: { label: string; children: ReactNode }) {
  return (
    <ScrollArea label={label} className="shrink-0 rounded-lg border border-line">
      <table aria-label={label} className="data-table">
        {children}
      </table>
    </ScrollArea>
  );
}
