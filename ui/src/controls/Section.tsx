// One part of a page of settings, with what it is for beside it.

import type { ReactNode } from "react";

interface Props {
  title: string;
  purpose: string;
  children: ReactNode;
}

export function Section({ title, purpose, children }: Props) {
  return (
    <section
      aria-label={title}
      className="grid gap-x-8 gap-y-3 border-t border-line py-5 md:grid-cols-[13rem_minmax(0,1fr)]"
    >
      <div>
        <h3 className="font-semibold">{title}</h3>
        <p className="text-xs text-muted">{purpose}</p>
      </div>
      <div className="flex min-w-0 flex-col gap-3">{children}</div>
    </section>
  );
}
