// What a timeline says when it has no rows.

import { Link } from "wouter";
import type { Session } from "../api/model";
import { Code, CodeLine } from "../controls/Code";
import { Placeholder } from "../controls/Placeholder";
import { ConnectButton } from "../sessions/ConnectButton";
import { UpCommand } from "../shell/UpCommand";
import { useIsGuest } from "../sign-in/me";
import { addressOf, type View } from "./address";
import { withoutSearch } from "./filter";

export function NoMatches({ view }: { view: View }) {
  const { problems, background } = view.filter;
  return (
    <Placeholder icon="search" title={problems ? "No failed row matches" : "No row matches"}>
      <p>The whole session was searched. New rows that match will appear here.</p>
      {!problems && !background && <p>Background rows are hidden, also when they match.</p>}
      <Link href={addressOf({ ...view, filter: withoutSearch(view.filter) })} className="link">
        Clear the search
      </Link>
    </Placeholder>
  );
}

export function NoProblems() {
  return (
    <Placeholder
      icon="check"
      tone="good"
      title="Nothing has gone wrong. That's the good outcome."
    />
  );
}

export function NoAttempts({ session }: { session: Session }) {
  if (useIsGuest()) {
    return (
      <Placeholder icon="plug" title="Nothing has been recorded yet">
        <p>Every call will appear here as it happens.</p>
      </Placeholder>
    );
  }
  if (session.mcp_url !== null) {
    return (
      <Placeholder icon="plug" tone="accent" title="Waiting for an agent">
        <p>Paste this URL into your MCP client, where your server's own URL would go.</p>
        <CodeLine copyAs="this URL">{session.mcp_url}</CodeLine>
        {session.needs_agent_token && (
          <p>The client has to send the agent token as a bearer token.</p>
        )}
        <p>Every call will appear here as it happens.</p>
        <ConnectButton session={session} weight="primary" />
      </Placeholder>
    );
  }
  if (session.live) {
    return (
      <Placeholder icon="plug" tone="accent" title="Waiting for an agent">
        <p>
          Use the client that started <Code>staple stdio</Code>. Every call will appear here as it
          happens.
        </p>
        <ConnectButton session={session} weight="primary" />
      </Placeholder>
    );
  }
  if (session.attempts > 0) {
    return (
      <Placeholder icon="plug" title="Only background rows were recorded">
        <p>
          They are Staple's own handshakes and lists, and what the server printed as it started.
        </p>
      </Placeholder>
    );
  }
  return (
    <Placeholder icon="plug" title="Nothing was recorded">
      {session.imported ? (
        <p>The file that this session came from held no traffic.</p>
      ) : (
        <p>
          Run <UpCommand /> for this server again, and paste the agent URL that it prints into your
          MCP client.
        </p>
      )}
    </Placeholder>
  );
}
