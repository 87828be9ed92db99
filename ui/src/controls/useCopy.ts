// Writes to the clipboard, and remembers for a moment how that went.

import { useEffect, useState } from "react";

const RESULT_SHOWN_MS = 2000;

export function useCopy(read: () => string | Promise<string>) {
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

  return { result, copy };
}

async function write(text: string | Promise<string>): Promise<void> {
  if (typeof text === "string") {
    return navigator.clipboard.writeText(text);
  }
  // Safari takes a write only during the click, so the clipboard is handed the promise.
  const blob = text.then((value) => new Blob([value], { type: "text/plain" }));
  await Promise.all([blob, navigator.clipboard.write([new ClipboardItem({ "text/plain": blob })])]);
}
