// Imports an exported session or row from a file, and goes to it.

import { useState } from "react";
import { navigate } from "wouter/use-browser-location";
import type { Session } from "../api/model";
import { Button } from "../controls/Button";
import { FormDialog } from "../controls/FormDialog";
import { addressOf } from "../timeline/address";
import { useImport } from "./changes";

export function ImportButton() {
  const [open, setOpen] = useState(false);
  return (
    <>
      <Button icon="upload" onClick={() => setOpen(true)}>
        Import
      </Button>
      {open && <ImportDialog onClose={() => setOpen(false)} />}
    </>
  );
}

function ImportDialog({ onClose }: { onClose: () => void }) {
  const [file, setFile] = useState<File>();
  const importing = useImport();
  const onSuccess = ({ id, row }: Session) => navigate(addressOf({ session: id, open: row }));
  return (
    <FormDialog
      title="Import a session"
      action="Import"
      status={importing}
      onSubmit={() => file && importing.mutate(file, { onSuccess })}
      onClose={onClose}
    >
      <label className="flex flex-col gap-2">
        <span className="text-muted">A JSON Lines file that Staple exported</span>
        <input
          type="file"
          required
          onChange={(event) => setFile(event.target.files?.[0])}
          className="rounded-lg border border-dashed border-line p-3 file:mr-3 file:cursor-pointer file:rounded-md file:bg-hover file:px-3 file:py-1.5 file:font-medium"
        />
      </label>
    </FormDialog>
  );
}
