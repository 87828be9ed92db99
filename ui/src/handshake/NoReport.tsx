// What the Handshake tab says when it has no report to show.

import type { ReactNode } from "react";
import { Link } from "wouter";
import type { Session } from "../api/model";
import { Code, CodeLine } from "../controls/Code";
import { Placeholder } from "../controls/Placeholder";

interface Props {
  session: Session;
  running: boolean;
  buttons: ReactNode;
}

export function NoReport({ session, running, buttons }: Props) {
  if (session.probing === "waiting" && !running) {
    return (
      <Placeholder icon="plug" tone="accent" title="Waiting for your server">
        <p className="wrap-anywhere">
          Nothing is listening at <Code>{session.target ?? "its address"}</Code> yet. Start your
          server, and the probe will run by itself.
        </p>
      </Placeholder>
    );
  }
  return (
    <Placeholder
      icon={running ? "spinner" : "search"}
      tone="accent"
      title={running ? "Checking your server" : "This server has not been checked yet"}
    >
      <p>
        The probe looks for what breaks the specification, and for what makes a server work in one
        client and fail silently in another. It never calls a tool.
      </p>
      {buttons}
    </Placeholder>
  );
}

export function NoServer() {
  return (
    <Placeholder icon="plug" title="An imported session has no server to check">
      <p>Reports stay with the server that they are about. To check a server that you can reach:</p>
      <CodeLine copyAs="the command">staple probe localhost:3000/mcp</CodeLine>
    </Placeholder>
  );
}

export function NoSuchReport({ newest }: { newest: string }) {
  return (
    <Placeholder icon="search" title="This server has no such report">
      <Link href={newest} className="link">
        See the newest
      </Link>
    </Placeholder>
  );
}
