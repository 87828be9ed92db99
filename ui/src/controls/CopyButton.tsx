// Copies a text to the clipboard and says whether that worked.

import { useEffect, useState } from "react";
import { Button } from "./Button";

const RESULT_SHOWN_MS = 2000;

/** `what` completes the button's name: "Copy the agent URL". */
export function CopyButton({ what, text }: { what: string; text: string }) {
  const [result, setResult] = useState<"Copied" | "Could not copy" | null>(null);

  useEffect(() => {
    if (result !== null) {
      const timer = setTimeout(() => setResult(null), RESULT_SHOWN_MS);
      return () => clearTimeout(timer);
    }
  }, [result]);

  async function copy() {
    try {
      await navigator.clipboard.writeText(text);
      setResult("Copied");
    } catch {
      setResult("Could not copy");
    }
  }

  return (
    <span className="inline-flex shrink-0 items-center font-sans">
      <span role="status" className={result === "Could not copy" ? "text-xs text-bad" : "sr-only"}>
        {result}
      </span>
      <Button
        weight="quiet"
        icon={result === "Copied" ? "check" : "copy"}
        aria-label={`Copy ${what}`}
        title={`Copy ${what}`}
        onClick={copy}
      />
    </span>
  );
}
