// A titled part of a report, and the bordered list that most of them hold.

import type { ReactNode } from "react";
import { Icon, type IconName } from "../controls/Icon";

interface Props {
  title: string;
  /** An icon before the title. */
  mark?: { icon: IconName; colour: string };
  /** A sentence that explains the section. */
  note?: ReactNode;
  children: ReactNode;
}

export function Section({ title, mark, note, children }: Props) {
  return (
    <section aria-label={title} className="flex min-w-0 flex-col gap-2">
      <div className="flex flex-wrap items-center gap-x-3">
        <h3 className="flex items-center gap-1.5 font-semibold">
          {mark && <Icon name={mark.icon} className={`size-4 ${mark.colour}`} />}
          {title}
        </h3>
        {note && <p className="text-muted">{note}</p>}
      </div>
      {children}
    </section>
  );
}

export function FramedList({ children }: { children: ReactNode }) {
  return (
    <ul className="divide-y divide-line overflow-hidden rounded-lg border border-line wrap-anywhere">
      {children}
    </ul>
  );
}
