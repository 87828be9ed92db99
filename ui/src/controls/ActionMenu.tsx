// A "…" button with a menu of things to do.

import { Menu } from "@base-ui/react/menu";
import { Icon } from "./Icon";

export interface Action {
  name: string;
  dangerous?: boolean;
  run: () => void;
}

export function ActionMenu({ label, actions }: { label: string; actions: Action[] }) {
  return (
    <Menu.Root modal={false}>
      <Menu.Trigger
        aria-label={label}
        title={label}
        className="grid size-8 shrink-0 place-items-center rounded-md text-muted hover:bg-hover hover:text-ink data-popup-open:bg-hover"
      >
        <Icon name="more" className="size-4 stroke-2" />
      </Menu.Trigger>
      <Menu.Portal>
        <Menu.Positioner align="end" sideOffset={4}>
          <Menu.Popup className="min-w-44 rounded-lg border border-line bg-page p-1 shadow-lg outline-none">
            {actions.map(({ name, dangerous, run }) => (
              <Menu.Item
                key={name}
                onClick={run}
                className={`cursor-pointer rounded-md px-2.5 py-1.5 data-highlighted:bg-hover ${dangerous ? "text-bad" : ""}`}
              >
                {name}
              </Menu.Item>
            ))}
          </Menu.Popup>
        </Menu.Positioner>
      </Menu.Portal>
    </Menu.Root>
  );
}
