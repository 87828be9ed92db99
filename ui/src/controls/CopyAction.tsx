// A button with words on it that copies a text, which is worked out or fetched only when asked for.

import type { Ref } from "react";
import { Button } from "./Button";
import { useCopy } from "./useCopy";

interface Props {
  read: () => string | Promise<string>;
  /** The key that does the same, for the tooltip. */
  shortcut?: string;
  ref?: Ref<HTMLButtonElement>;
  children: string;
}

export function CopyAction({ read, shortcut, ref, children }: Props) {
  const { result, copy } = useCopy(read);
  return (
    <span className="inline-flex min-w-0 items-center gap-1 font-sans">
      <span
        role="status"
        title={result?.message}
        className={result?.copied === false ? "truncate text-xs text-bad" : "sr-only"}
      >
        {result?.message}
      </span>
      <Button
        ref={ref}
        weight="quiet"
        icon={result?.copied ? "check" : "copy"}
        title={shortcut && `${children} (${shortcut})`}
        onClick={copy}
      >
        {children}
      </Button>
    </span>
  );
}
