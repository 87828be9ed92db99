// Makes an instance in one step, and its server too unless the catalog has it, then fetches its tools.

import { useState } from "react";
import { navigate } from "wouter/use-browser-location";
import type { Mcp, Server } from "../api/model";
import { FormDialog } from "../controls/FormDialog";
import { Labelled, TextBox } from "../controls/Labelled";
import { RadioCards } from "../controls/RadioCards";
import { addressFor, EDIT } from "./address";
import { useAddMcp, useFetchTools } from "./changes";
import { useServers } from "./queries";
import { changesOf, KINDS, NO_TARGET, TargetFields } from "./TargetFields";

const FROM_CATALOG = { value: "catalog", name: "Catalog" } as const;

interface Props {
  /** The server of the catalog to start from. */
  server?: Server;
  onClose: () => void;
}

export function AddMcpDialog({ server, onClose }: Props) {
  const servers = useServers().data?.servers ?? [];
  const [target, setTarget] = useState(NO_TARGET);
  const [chosen, setChosen] = useState(server?.id);
  const [name, setName] = useState("");
  const add = useAddMcp();
  const fetchTools = useFetchTools();

  function submit() {
    const given = name.trim() || undefined;
    const onSuccess = ({ id }: Mcp) => {
      fetchTools.mutate(id);
      navigate(addressFor(EDIT, id));
    };
    add.mutate(
      { server: chosen ?? { ...changesOf(target), name: given }, name: given },
      { onSuccess },
    );
  }

  return (
    <FormDialog title="Add an MCP" action="Add" status={add} onSubmit={submit} onClose={onClose}>
      <RadioCards
        label="Where its server is"
        cards={servers.length > 0 ? [...KINDS, FROM_CATALOG] : KINDS}
        value={chosen === undefined ? target.kind : FROM_CATALOG.value}
        onChange={(kind) => {
          setChosen(kind === "catalog" ? servers[0]?.id : undefined);
          setTarget(kind === "catalog" ? target : { ...target, kind });
        }}
      />
      {chosen === undefined ? (
        <TargetFields target={target} onChange={setTarget} />
      ) : (
        <Labelled label="Server" hint="Each MCP of a server has its own credentials and filter.">
          {(link) => (
            <select
              {...link}
              value={chosen}
              onChange={(event) => setChosen(event.target.value)}
              className="field h-8! truncate"
            >
              {servers.map(({ id, name, target }) => (
                <option key={id} value={id}>
                  {name} ({target})
                </option>
              ))}
            </select>
          )}
        </Labelled>
      )}
      <TextBox label="Name" placeholder="Optional" value={name} onChange={setName} />
    </FormDialog>
  );
}
