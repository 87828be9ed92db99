// A tool's saved calls: named sets of parameters that a click puts back into the form.

import { type MouseEvent, useState } from "react";
import type { SavedCall } from "../../api/model";
import { Button } from "../../controls/Button";
import { FormDialog } from "../../controls/FormDialog";
import { TextBox } from "../../controls/Labelled";
import { useSavedCalls } from "./queries";

interface Props {
  mcpId: string;
  tool: string;
  /** What the form holds. */
  params: string;
  onLoad: (params: string) => void;
}

export function SavedCalls({ mcpId, tool, params, onLoad }: Props) {
  const { saved, save, remove } = useSavedCalls(mcpId, tool);
  const [name, setName] = useState<string | null>(null);
  const [doomed, setDoomed] = useState<SavedCall | null>(null);

  /** While a box is invalid, `params` is older than what the user sees. */
  function askForName({ currentTarget }: MouseEvent<HTMLButtonElement>): void {
    if (currentTarget.form?.reportValidity()) {
      setName("");
    }
  }

  function close() {
    setName(null);
    setDoomed(null);
    save.reset();
    remove.reset();
  }

  return (
    <>
      <Button weight="quiet" icon="plus" onClick={askForName}>
        Save this call
      </Button>
      {saved.length > 0 && (
        <ul aria-label="Saved calls" className="flex min-w-0 flex-wrap gap-1">
          {saved.map((call) => (
            <li
              key={call.id}
              className={`flex max-w-full rounded-md inset-ring inset-ring-line ${call.params === params ? "bg-accent-wash text-accent" : ""}`}
            >
              <button
                type="button"
                aria-current={call.params === params}
                onClick={() => onLoad(call.params)}
                className="h-6 max-w-48 min-w-6 truncate rounded-md pl-2 text-xs hover:underline"
              >
                {call.name}
              </button>
              <Button
                weight="quiet"
                icon="cross"
                aria-label={`Delete ${call.name}`}
                onClick={() => setDoomed(call)}
              />
            </li>
          ))}
        </ul>
      )}
      {name !== null && (
        <FormDialog
          title="Save this call"
          action={saved.some((call) => call.name === name.trim()) ? "Replace" : "Save"}
          status={save}
          onSubmit={() => save.mutate({ name: name.trim(), params }, { onSuccess: close })}
          onClose={close}
        >
          <TextBox label="Name" required value={name} onChange={setName} />
        </FormDialog>
      )}
      {doomed && (
        <FormDialog
          title={`Delete ${doomed.name}?`}
          action="Delete"
          dangerous
          status={remove}
          onSubmit={() => remove.mutate(doomed.id, { onSuccess: close })}
          onClose={close}
        >
          <p className="text-muted">The form keeps what it holds now.</p>
        </FormDialog>
      )}
    </>
  );
}
