// A secret that Staple has just made, and cannot show again since it keeps only a hash.

import { type ReactNode, useEffect, useRef } from "react";
import { Button } from "./Button";
import { CodeLine } from "./Code";
import { Dialog } from "./Dialog";

interface Props {
  /** Completes "Copy…". */
  what: string;
  secret: string;
}

/** Its copy button takes the focus. */
export function ShownOnce({ what, secret }: Props) {
  const frame = useRef<HTMLDivElement>(null);
  useEffect(() => frame.current?.querySelector("button")?.focus(), []);
  return (
    <div ref={frame} className="flex flex-col gap-1 *:justify-between">
      <CodeLine copyAs={what}>{secret}</CodeLine>
      <p className="text-xs text-warn">Copy it now. It will not be shown again.</p>
    </div>
  );
}

interface DialogProps extends Props {
  title: string;
  onClose: () => void;
  /** What to do with it. */
  children: ReactNode;
}

export function ShownOnceDialog({ title, what, secret, onClose, children }: DialogProps) {
  return (
    <Dialog title={title} onClose={onClose}>
      <ShownOnce what={what} secret={secret} />
      <p className="text-muted wrap-anywhere">{children}</p>
      <div className="mt-2 flex justify-end">
        <Button weight="primary" onClick={onClose}>
          Done
        </Button>
      </div>
    </Dialog>
  );
}
