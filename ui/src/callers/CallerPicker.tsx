// "Call as": whose credentials a call presents. It is drawn only where there is a choice.

import type { AgentCaller } from "../api/model";
import { Select } from "../controls/Select";
import { formatClock } from "../format/Time";
import { useAgentCallers } from "./queries";

const OWN = "own";
const OWN_NAME = "This server's own credentials";
const SHORT_ID_LENGTH = 6;

interface Props {
  /** Of the drop-down, for whatever leads to it. */
  id?: string;
  mcpId: string | null | undefined;
  /** Whom a call is made as while nothing is picked. */
  usual?: "own" | "original";
  value: string | undefined;
  onChange: (caller: string | undefined) => void;
  /** Places it, since a wrapper would stay behind where there is no choice. */
  className?: string;
}

export function CallerPicker({ id, mcpId, usual = "own", value, onChange, className }: Props) {
  const agents = useAgentCallers(mcpId);
  if (!agents?.length && value === undefined) {
    return null;
  }

  const options = (agents ?? []).map((agent): [string, string] => [agent.id, nameOf(agent)]);
  if (usual === "original") {
    options.unshift([OWN, OWN_NAME]);
  }
  // A pick stays when its agent goes, so that the call fails instead of being made as another.
  if (value !== undefined && !options.some(([each]) => each === value)) {
    options.push([value, `Agent ${shortId(value)}${agents ? " · no longer listed" : ""}`]);
  }
  return (
    <div className={`flex max-w-full min-w-0 items-center gap-2 text-xs ${className ?? ""}`}>
      <span aria-hidden="true" className="shrink-0 text-muted">
        Call as
      </span>
      <Select
        id={id}
        label="Call as"
        none={usual === "own" ? OWN_NAME : "The original caller"}
        options={options}
        value={value}
        onChange={onChange}
      />
    </div>
  );
}

/** Two agents can have the same client, and a token need not name a subject. */
function nameOf({ id, client, subject, last_seen }: AgentCaller): string {
  const parts = [client ?? "Agent", subject, shortId(id), `seen ${formatClock(last_seen)}`];
  return parts.filter(Boolean).join(" · ");
}

const shortId = (id: string): string => `#${id.slice(0, SHORT_ID_LENGTH)}`;
