// One MCP in the popover: a checkbox for all its tools, and under it one for each.

import { useState } from "react";
import { CallerPicker } from "../../callers/CallerPicker";
import { usePick } from "../../callers/picks";
import { Button } from "../../controls/Button";
import { Checkbox } from "../../controls/Checkbox";
import { Icon } from "../../controls/Icon";
import { Problem } from "../../controls/Problem";
import { Tooltip } from "../../controls/Tooltip";
import { useFetchTools } from "../../mcps/changes";
import type { Offer } from "./offers";
import { useSelection } from "./selection";

export function OfferRow({ mcp, tools, enabled, unavailable }: Offer) {
  const [unfolded, setUnfolded] = useState(false);
  const { select } = useSelection();
  const fetching = useFetchTools();
  const [caller, pickCaller] = usePick("chat", mcp.id);
  const canBeCalled = unavailable === null || unavailable === "Tools not yet discovered";
  const disabled = unavailable !== null;
  const expanded = unfolded && !disabled;
  const all = enabled.length > 0 && enabled.length === tools.length;

  const row = (
    <div className={`flex h-8 min-w-0 flex-1 items-center ${disabled ? "opacity-50" : ""}`}>
      <button
        type="button"
        aria-label={`Tools of ${mcp.slug}`}
        aria-expanded={expanded}
        disabled={disabled}
        onClick={() => setUnfolded(!unfolded)}
        className="grid size-8 shrink-0 place-items-center rounded-md text-muted enabled:hover:text-ink"
      >
        <Icon name="chevron" className={`size-3 ${expanded ? "rotate-90" : ""}`} />
      </button>
      <Checkbox
        checked={all || (enabled.length > 0 && "mixed")}
        disabled={disabled}
        onChange={() => select(mcp.id, all ? [] : tools.map(({ name }) => name))}
      >
        <span className="truncate font-medium">{mcp.slug}</span>
        <span className="ml-auto pr-2 text-xs text-muted tabular-nums">
          {enabled.length}/{tools.length}
        </span>
      </Checkbox>
    </div>
  );

  return (
    <li aria-label={mcp.slug}>
      <div className="flex items-center rounded-md hover:bg-hover">
        {unavailable ? <Tooltip text={unavailable}>{row}</Tooltip> : row}
        {unavailable === "Tools not yet discovered" && (
          <Button
            weight="quiet"
            icon={fetching.isPending ? "spinner" : "replay"}
            aria-label={`Fetch the tools of ${mcp.slug}`}
            onClick={() => fetching.isPending || fetching.mutate({ id: mcp.id, caller })}
          >
            Fetch
          </Button>
        )}
      </div>
      {canBeCalled && (
        <CallerPicker
          mcpId={mcp.id}
          value={caller}
          onChange={pickCaller}
          className="pr-2 pb-1 pl-8"
        />
      )}
      {unavailable && fetching.error && <Problem>{fetching.error.message}</Problem>}
      {expanded && <ToolRows mcp={mcp} tools={tools} enabled={enabled} />}
    </li>
  );
}

function ToolRows({ mcp, tools, enabled }: Omit<Offer, "unavailable">) {
  const { select } = useSelection();
  const toggle = (name: string, on: boolean) =>
    select(mcp.id, on ? [...enabled, name] : enabled.filter((each) => each !== name));
  return (
    <ul className="mb-1 ml-9.5 border-l border-line pl-1.5">
      {tools.map(({ name, description }) => (
        <li key={name} title={description} className="flex h-7 rounded-md px-2 hover:bg-hover">
          <Checkbox checked={enabled.includes(name)} onChange={(on) => toggle(name, on)}>
            <code className="truncate text-xs">{name}</code>
          </Checkbox>
        </li>
      ))}
    </ul>
  );
}
