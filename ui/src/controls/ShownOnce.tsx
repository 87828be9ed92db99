// A secret that Staple has just made, and cannot show again since it keeps only a hash.

import { type ReactNode, useEffect, useRef } from "react";
import { CodeLine } from "./Code";

interface Props {
  /** Completes "Copy…". */
  what: string;
  secret: string;
  /** Instructions on how to use the secret. */
  children?: ReactNode;
}

/** The copy button takes the focus. */
export function ShownOnce({ what, secret, children }: Props) {
  const frame = useRef<HTMLDivElement>(null);
  useEffect(() => frame.current?.querySelector("button")?.focus(), []);
  return (
    <div ref={frame} className="flex flex-col gap-1 *:justify-between">
      <CodeLine copyAs={what}>{secret}</CodeLine>
      <p className="text-xs text-warn">Copy it now. It will not be shown again.</p>
      {children && <p className="mt-2 text-muted wrap-anywhere">{children}</p>}
    </div>
  );
}
