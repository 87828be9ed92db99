// A link from an error message to the rows that show how far the request got.

import { Link } from "wouter";
import type { Mcp } from "../api/model";
import { addressOf } from "../timeline/address";

export function RowsLink({ mcp: { session } }: { mcp: Mcp }) {
  return (
    session !== null && (
      <Link href={addressOf({ session })} className="link whitespace-nowrap">
        See where it stopped
      </Link>
    )
  );
}
