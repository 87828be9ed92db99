// Text that is set as code: within a sentence, or on a line of its own.

import { CopyButton } from "./CopyButton";

/** Isolated, so that a right-to-left name cannot reorder the sentence around it. */
export function Code({ children }: { children: string }) {
  return (
    <code className="rounded-sm bg-current/8 px-1 py-px text-xs [unicode-bidi:isolate]">
      {children}
    </code>
  );
}

/** `copyAs` adds a copy button, and names what it copies. */
export function CodeLine({ children, copyAs }: { children: string; copyAs?: string }) {
  return (
    <div className="flex min-h-9 max-w-full items-center gap-2 rounded-md border border-line bg-panel px-3 py-1 text-left text-wrap text-ink">
      <code className="min-w-0 wrap-anywhere">{children}</code>
      {copyAs && <CopyButton what={copyAs} text={children} />}
    </div>
  );
}
