// Stands in for a page that is not for every user of a relay.

import { Link } from "wouter";
import { Placeholder } from "../controls/Placeholder";

/** `may` completes "Only this relay's administrators can…". */
export function AdministratorsOnly({ may }: { may: string }) {
  return (
    <Placeholder icon="lock" title="This page is for administrators">
      <p>Only this relay's administrators can {may}.</p>
      <Link href="/" className="link">
        See your sessions
      </Link>
    </Placeholder>
  );
}
