// The box that every kind of question stands in.

import { type KeyboardEvent, type ReactNode, useId } from "react";
import { Icon } from "../controls/Icon";
import type { Slot } from "../kept/store";
import type { Json } from "../payload/json/value";

/** `result` is JSON text. */
export type Answer = { result: string } | { error: string };

/** What each kind of question is given. */
export interface Asking {
  asker: string;
  params: Json | undefined;
  /** Where the answer is kept while it is being written. */
  slot: Slot;
  answer: (answer: Answer) => void;
}

interface Props {
  title: string;
  aside?: ReactNode;
  actions: ReactNode;
  onSubmit?: () => void;
  children: ReactNode;
}

export function Frame({ title, aside, actions, onSubmit, children }: Props) {
  const id = useId();

  function onKeyDown(event: KeyboardEvent<HTMLFormElement>) {
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) {
      event.preventDefault();
      event.currentTarget.requestSubmit();
    }
  }

  return (
    <form
      aria-labelledby={id}
      onKeyDown={onKeyDown}
      onSubmit={(event) => {
        event.preventDefault();
        onSubmit?.();
      }}
      className="rounded-lg border border-accent bg-page wrap-anywhere"
    >
      <div className="flex min-h-9 items-center gap-2 rounded-t-lg bg-accent-wash py-1 pr-1 pl-3">
        <Icon name="unknown" className="size-4 text-accent" />
        <h3 id={id} className="mr-auto font-semibold">
          {title}
        </h3>
        {aside}
      </div>
      <div className="flex flex-col gap-2 p-3">{children}</div>
      <div className="sticky bottom-0 flex flex-wrap items-center gap-2 rounded-b-lg border-t border-line bg-page px-3 py-2">
        {actions}
      </div>
    </form>
  );
}
