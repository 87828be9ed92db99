// Says how far an app's name can be believed.

import type { App } from "../api/model";
import { Badge } from "../controls/Badge";
import { Code } from "../controls/Code";
import { destinationOf } from "./destination";

export function Publisher({ app }: { app: App }) {
  return app.has_metadata_document ? (
    <span className="min-w-0 text-muted wrap-anywhere">
      Published by <Code>{destinationOf(app.client_id).name}</Code>
    </span>
  ) : (
    <Badge tone="warn">Self-declared name</Badge>
  );
}
