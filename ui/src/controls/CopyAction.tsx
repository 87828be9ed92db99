// A button with words on it that copies a text, which is worked out or fetched only when asked for.

import { type Ref, useEffect, useState } from "react";
import { Button } from "./Button";

const RESULT_SHOWN_MS = 2000;

interface Props {
  read: () => string | Promise<string>;
  /** The key that does the same, for the tooltip. */
  shortcut?: string;
  ref?: Ref<HTMLButtonElement>;
  children: string;
}

export function CopyAction({ read, shortcut, ref, children }: Props) {
  const [result, setResult] = useState<{ copied: boolean; message: string } | null>(null);

  useEffect(() => {
    if (result?.copied) {
      const timer = setTimeout(() => setResult(null), RESULT_SHOWN_MS);
      return () => clearTimeout(timer);
    }
  }, [result]);

  async function copy() {
    try {
      await write(read());
      setResult({ copied: true, message: "Copied" });
    } catch (error) {
      const reason = error instanceof Error && !(error instanceof TypeError) ? error.message : "";
      setResult({ copied: false, message: `Could not copy. ${reason}` });
    }
  }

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

async function write(text: string | Promise<string>): Promise<void> {
  if (typeof text === "string") {
    return navigator.clipboard.writeText(text);
  }
  // Safari takes a write only during the click, so the clipboard is handed the promise.
  const blob = text.then((value) => new Blob([value], { type: "text/plain" }));
  await Promise.all([blob, navigator.clipboard.write([new ClipboardItem({ "text/plain": blob })])]);
}
