// A dialog that does one thing through the API, and stays open to say why if that fails.

import type { ReactNode } from "react";
import { Button } from "./Button";
import { Dialog, DialogActions } from "./Dialog";

interface Props {
  title: string;
  /** The label of the button that goes ahead. */
  action: string;
  /** It cannot be undone. */
  dangerous?: boolean;
  status: { isPending: boolean; error: Error | null };
  onSubmit: () => void;
  onClose: () => void;
  children: ReactNode;
}

export function FormDialog(props: Props) {
  const { title, action, dangerous, status, onSubmit, onClose, children } = props;
  return (
    <Dialog title={title} role={dangerous ? "alertdialog" : "dialog"} onClose={onClose}>
      <form
        className="flex flex-col gap-3 wrap-anywhere"
        onSubmit={(event) => {
          event.preventDefault();
          if (!status.isPending) {
            onSubmit();
          }
        }}
      >
        {children}
        {status.error && (
          <p role="alert" className="rounded-md bg-bad-wash px-3 py-2 text-bad">
            {status.error.message}
          </p>
        )}
        <DialogActions onCancel={onClose}>
          <Button
            type="submit"
            weight={dangerous ? "danger" : "primary"}
            icon={status.isPending ? "spinner" : undefined}
            aria-disabled={status.isPending}
          >
            {action}
          </Button>
        </DialogActions>
      </form>
    </Dialog>
  );
}
