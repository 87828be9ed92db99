// Says where a value does not fit its schema.

import { Icon } from "../controls/Icon";
import { type Warning, wordWarning } from "./warnings";

export function WarningList({ id, warnings }: { id?: string; warnings: Warning[] }) {
  return (
    <div id={id} className="text-xs/5 text-warn empty:hidden">
      {[...new Set(warnings.map(wordWarning))].map((text) => (
        <p key={text} className="flex gap-1 wrap-anywhere">
          <Icon name="alert" className="mt-0.75 size-3.5" />
          {text}
        </p>
      ))}
    </div>
  );
}
