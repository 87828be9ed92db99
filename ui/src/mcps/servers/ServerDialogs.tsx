// The dialogs that add, edit and delete a server of the catalog.

import { useState } from "react";
import type { Server } from "../../api/model";
import { TONES } from "../../controls/Badge";
import { FormDialog } from "../../controls/FormDialog";
import { TextBox } from "../../controls/Labelled";
import { RadioCards } from "../../controls/RadioCards";
import { formatCount } from "../../format/quantities";
import { useChangeServer } from "../changes";
import { DeleteDialog } from "../DeleteDialog";
import { changesOf, NO_TARGET, type Target, TargetFields, useKinds } from "../TargetFields";

/** Edits `server`, or adds a server to the catalog if none is given. */
export function ServerDialog({ server, onClose }: { server?: Server; onClose: () => void }) {
  const [target, setTarget] = useState<Target>({
    ...NO_TARGET,
    kind: server?.kind === "command" ? "command" : "url",
  });
  const kinds = useKinds();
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
      {kinds.length > 1 && (
        <RadioCards
          label="Where the server is"
          cards={kinds}
          value={target.kind}
          onChange={(kind) => setTarget({ ...target, kind })}
        />
      )}
      <TargetFields target={target} current={server} onChange={setTarget} />
      {server && <CostOfMoving target={target} />}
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

/** The warning is drawn from the start, so that Save does not move once the user types. */
function CostOfMoving({ target }: { target: Target }) {
  const { url, command } = changesOf(target);
  const isTyped = url !== undefined || command !== undefined;
  return (
    <p
      role="note"
      className={`rounded-md px-3 py-2 text-xs ${TONES[isTyped ? "warn" : "neutral"]}`}
    >
      {target.kind === "url"
        ? "A new URL signs this server's MCPs out. Another scheme, host or port"
        : "A new command signs this server's MCPs out. Another program or script"}{" "}
      also removes all their stored headers and variables.
    </p>
  );
}

export function DeleteServerDialog({ server, onClose }: { server: Server; onClose: () => void }) {
  return (
    <DeleteDialog from="servers" item={server} onClose={onClose}>
      {server.mcps > 0
        ? `This also deletes its ${formatCount(server.mcps, "MCP")}, credentials and all. Recordings stay.`
        : "No MCP uses this server."}
    </DeleteDialog>
  );
}
