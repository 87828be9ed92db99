// The page for a guest who has followed a link out of the shared session.

import { Link } from "wouter";
import { Placeholder } from "../controls/Placeholder";
import { Page } from "../shell/Page";
import { addressOf } from "../timeline/address";

export function NotShared({ session }: { session: string }) {
  return (
    <Page title="Not shared">
      <Placeholder icon="lock" title="This was not shared with you">
        <Link href={addressOf({ session })} className="link">
          Go back to the shared session
        </Link>
      </Placeholder>
    </Page>
  );
}
