// A payload as it came, as text or as a hex dump, a page at a time.

import { useState } from "react";
import { ScrollArea } from "../controls/ScrollArea";
import { formatCount, formatNumber } from "../format/quantities";
import type { Pages } from "./pages";
import { Toolbar } from "./Toolbar";

interface Props {
  name: string;
  pages: Pages;
  /** Why the payload is not shown as a tree, if it looks as if it should be. */
  remark: string | null;
}

export function PagedView({ name, pages, remark }: Props) {
  const [typed, setTyped] = useState("1");
  const page = Math.min(Math.max(Math.trunc(Number(typed)), 1), pages.count);
  const wrapping = pages.unit === "byte" ? "whitespace-pre" : "whitespace-pre-wrap wrap-anywhere";
  return (
    <>
      <Toolbar>
        <span className="flex-1 truncate pl-1.5 text-xs text-muted">
          {formatCount(pages.total, pages.unit)}
        </span>
        {pages.count > 1 && (
          <label className="flex shrink-0 items-center gap-1 pr-1 text-xs text-muted">
            Page
            <input
              type="number"
              min={1}
              max={pages.count}
              value={typed}
              onChange={(event) => setTyped(event.target.value)}
              className="h-6 w-14 rounded-md border border-line pl-1.5 text-ink"
            />
            of {formatNumber(pages.count)}
          </label>
        )}
      </Toolbar>
      {remark && <p className="bg-warn-wash px-3 py-1 text-xs text-warn">{remark}</p>}
      <ScrollArea
        key={page}
        label={`${name}: payload`}
        className={`max-h-79 px-3 py-1 font-mono text-xs/5 ${wrapping}`}
      >
        {pages.read(page - 1)}
      </ScrollArea>
    </>
  );
}
