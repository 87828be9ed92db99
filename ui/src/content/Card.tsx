// The frame around a piece of content that has a name, such as a resource.

import type { ReactNode } from "react";

interface Props {
  name: string;
  remark?: string;
  action?: ReactNode;
  children: ReactNode;
}

export function Card({ name, remark, action, children }: Props) {
  return (
    <figure className="min-w-0 overflow-hidden rounded-md border border-line wrap-anywhere">
      <figcaption className="flex flex-wrap items-baseline gap-x-3 border-b border-line bg-panel px-3 py-1 text-xs/5">
        <code className="line-clamp-3 min-w-0">{name}</code>
        <span className="mr-auto text-muted">{remark}</span>
        {action}
      </figcaption>
      <div className="px-3 py-2">{children}</div>
    </figure>
  );
}
