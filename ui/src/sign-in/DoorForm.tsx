// The frame of the forms that let someone in to a relay: signing in, and joining.

import type { ReactNode } from "react";
import { Problem } from "../controls/Problem";
import { SubmitButton } from "../controls/SubmitButton";

interface Props {
  title: string;
  lead: ReactNode;
  /** The label of the button that goes ahead. */
  action: string;
  status: { isPending: boolean; error: Error | null };
  onSubmit: () => void;
  /** Small print, under the button. */
  footer?: ReactNode;
  children: ReactNode;
}

export function DoorForm({ title, lead, action, status, onSubmit, footer, children }: Props) {
  return (
    <form
      className="mx-auto flex w-full max-w-sm flex-col gap-4 border-line p-6 sm:my-auto sm:rounded-xl sm:border"
      onSubmit={(event) => {
        event.preventDefault();
        if (!status.isPending) {
          onSubmit();
        }
      }}
    >
      <div className="wrap-anywhere">
        <h2 className="text-base font-semibold">{title}</h2>
        <p className="text-muted">{lead}</p>
      </div>
      {children}
      {status.error && <Problem>{status.error.message}</Problem>}
      <SubmitButton pending={status.isPending}>{action}</SubmitButton>
      {footer && <p className="text-xs text-muted wrap-anywhere">{footer}</p>}
    </form>
  );
}
