// What an app would get: the one MCP whose endpoint it asked for, or those that the user picks.

import { Link } from "wouter";
import type { Mcp } from "../api/model";
import { Checkbox } from "../controls/Checkbox";
import { Loaded } from "../controls/Loaded";
import { MCPS } from "../mcps/address";
import { allowsAll, describeAllowance } from "../mcps/allowance";
import { useMcp, useMcps } from "../mcps/queries";

export function OneMcp({ id }: { id: string }) {
  return (
    <Loaded what="the MCP" reading={useMcp(id)}>
      {(mcp) => (
        <>
          <div className="flex rounded-md border border-line px-3 py-2">
            <Summary mcp={mcp} />
          </div>
          <p>The app can call the allowed tools, and read all resources and prompts.</p>
        </>
      )}
    </Loaded>
  );
}

interface ChoiceProps {
  picked: string[];
  onChange: (picked: string[]) => void;
}

export function McpChoice({ picked, onChange }: ChoiceProps) {
  const pick = (id: string, on: boolean) =>
    onChange(on ? [...picked, id] : picked.filter((other) => other !== id));
  return (
    <Loaded what="your MCPs" reading={useMcps()}>
      {({ mcps }) =>
        mcps.length === 0 ? (
          <p>
            You have no MCP to give the app.{" "}
            <Link href={MCPS} className="link">
              Add one
            </Link>
            , and then come back.
          </p>
        ) : (
          <>
            <p>Pick the MCPs whose allowed tools the app can list and call.</p>
            <ul
              aria-label="Your MCPs"
              className="relative max-h-64 divide-y divide-line overflow-y-auto rounded-md border border-line"
            >
              {mcps.map((mcp) => (
                <li key={mcp.id} className="flex *:gap-3! *:px-3 *:py-2 hover:bg-panel">
                  <Checkbox checked={picked.includes(mcp.id)} onChange={(on) => pick(mcp.id, on)}>
                    <Summary mcp={mcp} />
                  </Checkbox>
                </li>
              ))}
            </ul>
          </>
        )
      }
    </Loaded>
  );
}

function Summary({ mcp }: { mcp: Mcp }) {
  return (
    <span className="flex min-w-0 flex-1 flex-col">
      <span className="flex items-baseline gap-3">
        <span className="truncate font-medium">{mcp.name}</span>
        <span className="ml-auto shrink-0 text-xs text-muted">
          {allowsAll(mcp) ? "All tools allowed" : describeAllowance(mcp)}
        </span>
      </span>
      <code className="truncate text-xs text-muted">{mcp.server.target}</code>
    </span>
  );
}
