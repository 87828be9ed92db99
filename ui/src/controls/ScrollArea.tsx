// A box that scrolls within a fixed height, by keyboard too.

import type { ReactNode } from "react";

interface Props {
  label: string;
  /** These classes must limit the height. */
  className: string;
  children: ReactNode;
}

export function ScrollArea({ label, className, children }: Props) {
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: Safari scrolls only what can take focus.
    <section aria-label={label} tabIndex={0} className={`relative overflow-auto ${className}`}>
      {children}
    </section>
  );
}
