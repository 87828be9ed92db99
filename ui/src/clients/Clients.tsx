// The Clients tab: how far each client got, and where a client that stalls differs from a client that works.

import type { Client, Session } from "../api/model";
import { Icon } from "../controls/Icon";
import { Loaded } from "../controls/Loaded";
import { Placeholder } from "../controls/Placeholder";
import { ConnectButton } from "../sessions/ConnectButton";
import type { TabProps } from "../sessions/SessionPage";
import { useClients } from "../sessions/summaries";
import { ClientTable } from "./ClientTable";
import { DivergenceCard } from "./DivergenceCard";

export function Clients({ session, connectionError }: TabProps) {
  const reading = useClients(session);
  return (
    <Loaded what="the clients" reading={{ ...reading, error: connectionError ?? reading.error }}>
      {({ clients }) =>
        clients.length > 0 ? (
          <Comparison session={session} clients={clients} />
        ) : (
          <Placeholder icon="plug" title="No client has connected">
            <p>Each client that connects gets a column here, which shows how far it got.</p>
            {!session.imported && <ConnectButton session={session} weight="primary" />}
          </Placeholder>
        )
      }
    </Loaded>
  );
}

function Comparison({ session, clients }: { session: Session; clients: Client[] }) {
  return (
    <div className="mx-auto flex w-full max-w-6xl flex-col gap-3 p-3 md:p-6">
      <h2 className="text-base font-semibold">How far each client got</h2>
      <ClientTable session={session.id} clients={clients} />
      <Indistinct clients={clients} />
      {clients.length === 1 && (
        <p className="text-muted">
          With a second client, this page also shows where a client that stalls differs from a
          client that works.
        </p>
      )}
      {clients.some(({ divergence }) => divergence) && (
        <h2 className="mt-3 text-base font-semibold">Where they part ways</h2>
      )}
      {clients.map(
        ({ name, divergence }) =>
          divergence && <DivergenceCard key={name} client={name} divergence={divergence} />,
      )}
    </div>
  );
}

/** Each sentence comes once, after the columns that it is about. */
function Indistinct({ clients }: { clients: Client[] }) {
  const sentences = new Set(clients.flatMap(({ indistinct }) => indistinct ?? []));
  const namesWith = (sentence: string) =>
    clients.filter(({ indistinct }) => indistinct === sentence).map(({ name }) => name);
  return [...sentences].map((sentence) => (
    <p key={sentence} role="note" className="flex gap-2 rounded-lg bg-panel px-3 py-2">
      <Icon name="unknown" className="mt-0.5 size-4 text-muted" />
      <span className="min-w-0 wrap-anywhere">
        <bdi className="font-semibold">{namesWith(sentence).join(", ")}</bdi>: {sentence}
      </span>
    </p>
  ));
}
