// The frame that the set-up pages share: the top bar, with a tab for each of them.

import type { ReactNode } from "react";
import { useLocation } from "wouter";
import { NavLink } from "../controls/NavLink";
import { Page } from "../shell/Page";
import { IMPORT, MCPS, SERVERS } from "./address";

const TABS = [
  { name: "Your MCPs", href: MCPS },
  { name: "Catalog", href: SERVERS },
  { name: "Import", href: IMPORT },
];

interface Props {
  title: string;
  actions?: ReactNode;
  children: ReactNode;
}

export function SetUpPage({ title, actions, children }: Props) {
  const [location] = useLocation();
  return (
    <Page
      title={title}
      actions={actions}
      tabs={
        <nav aria-label="Set-up" className="-mt-1 -mb-px flex gap-1 pl-1 md:pl-2">
          {TABS.map(({ name, href }) => (
            <NavLink key={href} shape="tab" href={href} current={href === location}>
              {name}
            </NavLink>
          ))}
        </nav>
      }
    >
      {children}
    </Page>
  );
}

/** The list that fills such a page. */
export function SetUpList({ label, children }: { label: string; children: ReactNode }) {
  return (
    <div className="mx-auto w-full max-w-5xl md:p-6">
      <ul
        aria-label={label}
        className="divide-y divide-line border-b border-line md:rounded-lg md:border"
      >
        {children}
      </ul>
    </div>
  );
}
