// Tells a relay's user how to open a first tunnel.

import { Code, CodeLine } from "../../controls/Code";
import { tunnelCommand } from "../../shell/UpCommand";

export function OpenATunnel() {
  return (
    <>
      <p>To give your MCP server a public URL, run these commands on the server's machine:</p>
      <div className="flex max-w-full flex-col gap-1.5 *:justify-between">
        <CodeLine copyAs="the command that signs in">{`staple login ${location.origin}`}</CodeLine>
        <CodeLine copyAs="the command that opens a tunnel">{tunnelCommand()}</CodeLine>
      </div>
      <p>
        <Code>TARGET</Code> is the server's URL or port. For a stdio server, leave it out and end
        with <Code>-- node server.js</Code>.
      </p>
    </>
  );
}
