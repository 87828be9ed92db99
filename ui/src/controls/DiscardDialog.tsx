// Asks before what the user has entered is thrown away.

import { ConfirmDialog } from "./Dialog";

interface Props {
  onDiscard: () => void;
  onKeep: () => void;
}

export function DiscardDialog({ onDiscard, onKeep }: Props) {
  return (
    <ConfirmDialog
      title="Discard your changes?"
      action="Discard"
      refusal="Keep editing"
      onConfirm={onDiscard}
      onClose={onKeep}
    >
      <p>What you entered here has not been saved.</p>
    </ConfirmDialog>
  );
}
