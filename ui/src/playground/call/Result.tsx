// How a call ended: its badge, its three tabs, and the way to its row in the timeline.

import { useId, useState } from "react";
import { Link } from "wouter";
import type { Mcp } from "../../api/model";
import { Badge } from "../../controls/Badge";
import { CopyAction } from "../../controls/CopyAction";
import { Icon } from "../../controls/Icon";
import { Tabs } from "../../controls/Tabs";
import { formatDuration } from "../../format/quantities";
import { Json } from "../../payload/json/value";
import { Payload } from "../../payload/Payload";
import { addressOfAttempt } from "../../timeline/address";
import type { Call } from "./call";
import type { Execution } from "./execution";
import { Response } from "./Response";
import { reveal } from "./reveal";

const TABS = ["Response", "Raw JSON", "Request"] as const;

interface Props {
  mcp: Mcp;
  call: Call;
  end: Execution;
}

export function Result({ mcp, call, end }: Props) {
  const panel = useId();
  const [tab, setTab] = useState<(typeof TABS)[number]>("Response");
  const { raw, result, error = "", attempt, durationMs } = end;
  const json = { Response: result, "Raw JSON": raw, Request: Json.read(call.request) }[tab];
  return (
    <section ref={reveal} aria-label="Result" className="flex flex-1 flex-col md:min-h-0">
      <div className="flex shrink-0 flex-wrap items-center gap-x-3 border-b border-line px-3 md:px-4">
        <Badge tone={result ? "good" : "bad"}>
          <Icon name={result ? "check" : "cross"} className="-mr-0.5 size-3" />
          {result ? "Success" : "Error"}
        </Badge>
        <Tabs label="Result" panel={panel} names={TABS} value={tab} onChange={setTab} />
        <div className="ml-auto flex h-8 items-center gap-3 text-xs text-muted">
          {durationMs !== undefined && formatDuration(durationMs)}
          {attempt && (
            <Link href={addressOfAttempt(attempt)} className="link">
              See it in Activity
            </Link>
          )}
          <CopyAction read={() => json?.indented ?? (tab === "Response" ? error : "")}>
            Copy
          </CopyAction>
        </div>
      </div>
      <div
        id={panel}
        role="tabpanel"
        aria-label={tab}
        className="@container flex flex-1 flex-col md:min-h-0"
      >
        {tab === "Response" ? (
          <Response mcp={mcp} log={call.log} execution={end} />
        ) : (
          <div className="flex flex-1 flex-col md:min-h-0 md:overflow-y-auto">
            <Payload key={tab} name={tab} text={json?.text ?? null} />
          </div>
        )}
      </div>
    </section>
  );
}
