// The part of a tunnel's edit page that shows its public URL, and rotates or revokes it.

import { useState } from "react";
import type { Mcp } from "../../api/model";
import { Button } from "../../controls/Button";
import { CodeLine } from "../../controls/Code";
import { Section } from "../../controls/Section";
import { UpCommand } from "../../shell/UpCommand";
import { TUNNEL_ACTIONS } from "./TunnelDialogs";
import { TunnelState } from "./TunnelState";

export function TunnelSection({ mcp }: { mcp: Mcp }) {
  const [chosen, setChosen] = useState<(typeof TUNNEL_ACTIONS)[number] | null>(null);
  const url = mcp.tunnel_url;
  return (
    <Section
      title="Tunnel"
      purpose="The URL for agents. It is hard to guess, but do not rely on it as a password."
    >
      <div className="flex flex-wrap items-center gap-x-3 gap-y-2">
        {url !== null && <CodeLine copyAs="the tunnel's URL">{url}</CodeLine>}
        <span role="status" className="flex">
          <TunnelState mcp={mcp} />
        </span>
      </div>
      {(url === null || !mcp.live) && (
        <p className="text-muted wrap-anywhere">
          Run <UpCommand /> as you did before,{" "}
          {url === null
            ? "and the tunnel gets a new URL."
            : "and the tunnel comes back on this URL."}
        </p>
      )}
      {url !== null && (
        <div className="flex flex-wrap gap-2">
          {TUNNEL_ACTIONS.map((action) => (
            <Button key={action.name} onClick={() => setChosen(action)}>
              {action.name}
            </Button>
          ))}
        </div>
      )}
      {chosen && <chosen.Dialog mcp={mcp} onClose={() => setChosen(null)} />}
    </Section>
  );
}
