// The count on the Handshake tab, in the tone of the gravest finding.

import type { Session } from "../api/model";
import { Badge } from "../controls/Badge";
import { Icon } from "../controls/Icon";
import { formatNumber } from "../format/quantities";
import { useReport } from "./queries";
import { describeTally, severitiesIn } from "./severities";

export function FindingsCount({ session }: { session: Session }) {
  const tally = useReport(session.report).data?.tally;
  if (session.probing === "running") {
    return <Icon name="spinner" className="size-3.5" />;
  }
  return (
    session.findings !== null && (
      <Badge tone={tally && severitiesIn(tally)[0]?.tone} title={tally && describeTally(tally)}>
        {formatNumber(session.findings)}
      </Badge>
    )
  );
}
