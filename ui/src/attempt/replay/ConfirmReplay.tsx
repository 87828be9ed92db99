// Asks before a replay of a destructive tool.

import { Code } from "../../controls/Code";
import { ConfirmDialog } from "../../controls/Dialog";

interface Props {
  tool: string | null;
  onConfirm: () => void;
  onClose: () => void;
}

export function ConfirmReplay({ tool, onConfirm, onClose }: Props) {
  return (
    <ConfirmDialog
      title="Run a destructive tool again?"
      action="Run it again"
      onClose={onClose}
      onConfirm={onConfirm}
    >
      <p>
        Your server marks <Code>{tool ?? "this tool"}</Code> as destructive, or as a tool that
        writes without marking it non-destructive. A replay is a real call, and Staple cannot undo
        what it deletes or overwrites.
      </p>
    </ConfirmDialog>
  );
}
