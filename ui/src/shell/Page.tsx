// The frame of every page: the tab's title, the top bar, and a body that fills the window.

import { type ReactNode, useEffect } from "react";
import { Link } from "wouter";

interface Props {
  title: string;
  /** What follows the name in the top bar. */
  bar?: ReactNode;
  children: ReactNode;
}

export function Page({ title, bar, children }: Props) {
  useEffect(() => {
    document.title = `${title} · Staple`;
  }, [title]);

  return (
    <div className="flex h-dvh flex-col">
      <header className="flex min-h-12 shrink-0 flex-wrap items-center gap-x-3 gap-y-2 border-b border-line px-3 py-2 md:px-4 lg:flex-nowrap">
        <Link
          href="/"
          className="flex shrink-0 items-center gap-2 rounded-sm text-base font-semibold tracking-tight outline-offset-2"
        >
          <img src="/favicon.svg" alt="" className="size-5" />
          Staple
        </Link>
        {bar ?? <h1 className="sr-only">{title}</h1>}
      </header>
      <main className="flex min-h-0 flex-1 flex-col overflow-y-auto">{children}</main>
    </div>
  );
}
