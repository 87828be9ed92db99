// Asks before an instance is deleted, and says what goes with it.

import type { Mcp } from "../api/model";
import { FormDialog } from "../controls/FormDialog";
import { useDeleteMcp } from "./changes";

export function DeleteMcpDialog({ mcp, onClose }: { mcp: Mcp; onClose: () => void }) {
  const deletion = useDeleteMcp(mcp.id);
  return (
    <FormDialog
      title={`Delete ${mcp.name}?`}
      action="Delete"
      dangerous
      status={deletion}
      onSubmit={() => deletion.mutate(undefined, { onSuccess: onClose })}
      onClose={onClose}
    >
      <p className="text-muted">
        Its credentials, tool filter and saved calls will be gone for good. Its recordings stay, and
        so does its server in the catalog.
      </p>
    </FormDialog>
  );
}
