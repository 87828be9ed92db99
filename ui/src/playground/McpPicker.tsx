// Offers the user's MCPs, for a Playground that was opened without one.

import { Link } from "wouter";
import { Badge } from "../controls/Badge";
import { Loaded } from "../controls/Loaded";
import { Placeholder } from "../controls/Placeholder";
import { MCPS } from "../mcps/address";
import { useMcps } from "../mcps/queries";
import { addressOfView } from "./address";

export function McpPicker() {
  return (
    <Loaded what="your MCPs" reading={useMcps()}>
      {({ mcps }) =>
        mcps.length === 0 ? (
          <Placeholder icon="plug" title="There is no MCP to try yet">
            <Link href={MCPS} className="link">
              Add or import one
            </Link>
          </Placeholder>
        ) : (
          <Placeholder icon="play" title="Pick an MCP to try">
            <ul className="w-full divide-y divide-line rounded-lg border border-line text-left">
              {mcps.map(({ id, name, enabled, server }) => (
                <li key={id}>
                  <Link href={addressOfView({ id })} className="block px-3 py-2 hover:bg-hover">
                    <span className="flex items-center gap-2 font-medium text-ink wrap-anywhere">
                      {name} {!(enabled && server.enabled) && <Badge>Disabled</Badge>}
                    </span>
                    <code className="block truncate text-xs">{server.target}</code>
                  </Link>
                </li>
              ))}
            </ul>
          </Placeholder>
        )
      }
    </Loaded>
  );
}
