// A framed list of things, each with its name, a line of facts, and what can be done to it.

import type { ReactNode } from "react";
import { Problem } from "./Problem";

export function ItemList({ label, children }: { label: string; children: ReactNode }) {
  return (
    <ul aria-label={label} className="divide-y divide-line rounded-lg border border-line">
      {children}
    </ul>
  );
}

interface ItemProps {
  name: string;
  badges?: ReactNode;
  /** One element for each fact. */
  facts: ReactNode;
  error?: Error | null;
  /** The item's controls. */
  children: ReactNode;
}

export function Item({ name, badges, facts, error, children }: ItemProps) {
  return (
    <li className="flex items-center gap-3 py-2 pr-2 pl-3">
      <div className="flex min-w-0 flex-1 flex-col gap-0.5">
        <p className="flex flex-wrap items-center gap-x-2 gap-y-1">
          <span title={name} className="truncate font-semibold">
            {name}
          </span>
          {badges}
        </p>
        <p className="flex flex-wrap gap-x-4 text-xs text-muted">{facts}</p>
        {error && <Problem>{error.message}</Problem>}
      </div>
      {children}
    </li>
  );
}
