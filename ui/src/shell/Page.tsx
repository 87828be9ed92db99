// The frame of every page: the tab's title, the top bar, and a body that fills the window.

import { type ReactNode, useEffect } from "react";
import { Link, useLocation } from "wouter";
import { CHAT } from "../chat/address";
import { NavLink } from "../controls/NavLink";
import { MCPS } from "../mcps/address";

/** The top-level parts of the workbench. */
const SECTIONS = [
  { name: "Sessions", href: "/" },
  { name: "MCPs", href: MCPS },
  { name: "Chat", href: CHAT },
];

interface Props {
  title: string;
  /** What the page is about, with its `h1`. Without it, the title is a hidden heading. */
  subject?: ReactNode;
  /** Buttons, at the end of the top bar. */
  actions?: ReactNode;
  /** A second line for the top bar. */
  tabs?: ReactNode;
  children: ReactNode;
}

export function Page({ title, subject, actions, tabs, children }: Props) {
  const [location] = useLocation();
  useEffect(() => {
    document.title = `${title} · Staple`;
  }, [title]);

  return (
    <div className="flex h-dvh flex-col">
      <header className="shrink-0 border-b border-line">
        <div className="flex h-11 items-center gap-1 px-3 md:gap-2 md:px-4">
          <Link
            href="/"
            className="flex shrink-0 items-center gap-2 rounded-sm text-base font-semibold tracking-tight outline-offset-2"
          >
            <img src="/favicon.svg" alt="" className="size-5" />
            <span className={subject ? "max-md:sr-only" : "mr-1 max-sm:sr-only"}>Staple</span>
          </Link>
          {/* A subject needs the room on a phone, where the logo leads back to the sections. */}
          <nav aria-label="Main" className={subject ? "flex max-sm:hidden" : "flex"}>
            {SECTIONS.map(({ name, href }) => (
              <NavLink
                key={href}
                shape="pill"
                href={href}
                current={href === location || location.startsWith(`${href}/`)}
              >
                {name}
              </NavLink>
            ))}
          </nav>
          {subject ? (
            <div className="flex min-w-0 items-center gap-2 border-line pl-1 sm:border-l sm:pl-3 md:pl-4">
              {subject}
            </div>
          ) : (
            <h1 className="sr-only">{title}</h1>
          )}
          <div className="ml-auto flex items-center gap-1 pl-1">{actions}</div>
        </div>
        {tabs}
      </header>
      <main className="relative flex min-h-0 flex-1 flex-col overflow-y-auto">{children}</main>
    </div>
  );
}
