// The dialogs that add a server to the catalog, edit it and delete it.

import { useState } from "react";
import type { Server } from "../../api/model";
import { FormDialog } from "../../controls/FormDialog";
import { TextBox } from "../../controls/Labelled";
import { RadioCards } from "../../controls/RadioCards";
import { formatCount } from "../../format/quantities";
import { useChangeServer, useDeleteServer } from "../changes";
import { changesOf, KINDS, NO_TARGET, TargetFields } from "../TargetFields";

/** Without a `server`, it adds one. */
export function ServerDialog({ server, onClose }: { server?: Server; onClose: () => void }) {
  const [target, setTarget] = useState({ ...NO_TARGET, kind: server?.kind ?? NO_TARGET.kind });
  const [name, setName] = useState(server?.name ?? "");
  const [description, setDescription] = useState(server?.description ?? "");
  const save = useChangeServer(server?.id);
  const changes = { ...changesOf(target), name: name.trim() || undefined, description };
  return (
    <FormDialog
      title={server ? `Edit ${server.name}` : "Add a server"}
      action={server ? "Save" : "Add"}
      status={save}
      onSubmit={() => save.mutate(changes, { onSuccess: onClose })}
      onClose={onClose}
    >
      <RadioCards
        label="Where it is"
        cards={KINDS}
        value={target.kind}
        onChange={(kind) => setTarget({ ...target, kind })}
      />
      <TargetFields target={target} current={server} onChange={setTarget} />
      <TextBox label="Name" placeholder="Optional" value={name} onChange={setName} />
      <TextBox
        label="Description"
        placeholder="Optional"
        value={description}
        onChange={setDescription}
      />
    </FormDialog>
  );
}

export function DeleteServerDialog({ server, onClose }: { server: Server; onClose: () => void }) {
  const deletion = useDeleteServer(server.id);
  return (
    <FormDialog
      title={`Delete ${server.name}?`}
      action="Delete"
      dangerous
      status={deletion}
      onSubmit={() => deletion.mutate(undefined, { onSuccess: onClose })}
      onClose={onClose}
    >
      <p className="text-muted">
        {server.mcps > 0
          ? `This also deletes its ${formatCount(server.mcps, "MCP")}, credentials and all. Recordings stay.`
          : "No MCP uses this server."}
      </p>
    </FormDialog>
  );
}
