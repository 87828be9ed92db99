// The page for an address that leads nowhere.

import type { ReactNode } from "react";
import { Link } from "wouter";
import { Placeholder } from "../controls/Placeholder";
import { Page } from "./Page";

export function NotFoundPage({ title, children }: { title: string; children?: ReactNode }) {
  return (
    <Page title="Not found">
      <Placeholder icon="search" title={title}>
        {children}
        <Link href="/" className="link">
          See all sessions
        </Link>
      </Placeholder>
    </Page>
  );
}
