// A "…" button with a menu of things to do. The browser places it, dismisses it and returns the focus.

import { type KeyboardEvent, useId, useRef, useState } from "react";
import { Icon } from "./Icon";

export interface Action {
  name: string;
  dangerous?: boolean;
  run: () => void;
}

export function ActionMenu({ label, actions }: { label: string; actions: Action[] }) {
  const id = useId();
  const menu = useRef<HTMLDivElement>(null);
  const [open, setOpen] = useState(false);
  const items = () => [...(menu.current?.querySelectorAll("button") ?? [])];

  function onKeyDown(event: KeyboardEvent) {
    const all = items();
    const current = all.indexOf(event.target as HTMLButtonElement);
    const next = { ArrowDown: current + 1, ArrowUp: current - 1, Home: 0, End: -1 }[event.key];
    if (next !== undefined) {
      event.preventDefault();
      all.at(next % all.length)?.focus();
    } else if (event.key === "Tab") {
      menu.current?.hidePopover();
    }
  }

  return (
    <>
      <button
        type="button"
        popoverTarget={id}
        aria-label={label}
        aria-haspopup="menu"
        aria-expanded={open}
        title={label}
        className="grid size-8 shrink-0 place-items-center rounded-md text-muted hover:bg-hover hover:text-ink aria-expanded:bg-hover"
      >
        <Icon name="more" className="size-4 stroke-2" />
      </button>
      <div
        ref={menu}
        id={id}
        popover="auto"
        role="menu"
        aria-label={label}
        onKeyDown={onKeyDown}
        onToggle={({ newState }) => {
          setOpen(newState === "open");
          items()[0]?.focus();
        }}
        className="drop-down min-w-44 [position-area:bottom_span-left]"
      >
        {actions.map(({ name, dangerous, run }) => (
          <button
            key={name}
            type="button"
            role="menuitem"
            tabIndex={-1}
            onClick={() => {
              menu.current?.hidePopover();
              run();
            }}
            className={`block w-full rounded-md px-2.5 py-1.5 text-left hover:bg-hover ${dangerous ? "text-bad" : ""}`}
          >
            {name}
          </button>
        ))}
      </div>
    </>
  );
}
