// "Call as": whose credentials a call presents. It is drawn only where there is a choice.

import type { AgentCaller } from "../api/model";
import { Select } from "../controls/Select";
import { formatClock } from "../format/Time";
import { useAgentCallers } from "./queries";

const OWN = "own";
const OWN_NAME = "This MCP's own credentials";
const SHORT_ID_LENGTH = 6;

interface Props {
  /** The id of the drop-down, so that another control can focus it. */
  id?: string;
  mcpId: string | null | undefined;
  /** Whose credentials a call uses while no agent is picked. */
  usual?: "own" | "original";
  value: string | undefined;
  onChange: (caller: string | undefined) => void;
  /** Classes that position the picker. A wrapper would be left empty when the picker is hidden. */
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
  // Keep a pick whose agent has gone, so that the call fails and is not made as someone else.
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
