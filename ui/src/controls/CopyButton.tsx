// Copies a text to the clipboard and says whether that worked.

import { Button } from "./Button";
import { useCopy } from "./useCopy";

/** `what` completes the button's name: "Copy the agent URL". */
export function CopyButton({ what, text }: { what: string; text: string }) {
  const { result, copy } = useCopy(() => text);
  const failed = result?.copied === false;
  return (
    <span className="inline-flex shrink-0 items-center font-sans">
      <span role="status" className={failed ? "text-xs text-bad" : "sr-only"}>
        {failed ? "Could not copy" : result?.message}
      </span>
      <Button
        weight="quiet"
        icon={result?.copied ? "check" : "copy"}
        aria-label={`Copy ${what}`}
        title={`Copy ${what}`}
        onClick={copy}
      />
    </span>
  );
}
