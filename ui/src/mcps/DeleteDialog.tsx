// Asks before an MCP or a server is deleted.

import type { ReactNode } from "react";
import { FormDialog } from "../controls/FormDialog";
import { useDelete } from "./changes";

interface Props {
  from: Parameters<typeof useDelete>[0];
  item: { id: string; name: string };
  onClose: () => void;
  /** Says what else will be deleted. */
  children: ReactNode;
}

export function DeleteDialog({ from, item, onClose, children }: Props) {
  const deletion = useDelete(from);
  return (
    <FormDialog
      title={`Delete ${item.name}?`}
      action="Delete"
      dangerous
      status={deletion}
      onSubmit={() => deletion.mutate(item.id, { onSuccess: onClose })}
      onClose={onClose}
    >
      <p className="text-muted">{children}</p>
    </FormDialog>
  );
}
