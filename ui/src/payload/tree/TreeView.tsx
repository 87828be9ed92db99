// A document as a tree, with its filter above and the selected value's path below.

import { type KeyboardEvent, useCallback, useMemo, useRef, useState } from "react";
import { Button } from "../../controls/Button";
import { CopyAction } from "../../controls/CopyAction";
import { Icon } from "../../controls/Icon";
import { formatCount, formatNumber } from "../../format/quantities";
import { type JsonDocument, ROOT } from "../json/document";
import { clip } from "../pieces";
import { Toolbar } from "../Toolbar";
import { useWork } from "../work";
import { type Filtered, filter } from "./filter";
import { type KeyPath, leadOf } from "./lead";
import { Outline } from "./outline";
import { Tree } from "./Tree";
import { useTree } from "./useTree";

const MAX_QUERY_LENGTH = 200;
const MAX_PATH_SHOWN = 300;

interface Props {
  name: string;
  document: JsonDocument;
  lead?: readonly KeyPath[];
}

export function TreeView({ name, document, lead }: Props) {
  const [query, setQuery] = useState("");
  const search = useCallback(
    function* () {
      return query === "" ? null : yield* filter(document, query);
    },
    [document, query],
  );
  const { result, busy } = useWork(search);
  const filtered = result?.document === document ? result : null;
  const leading = useMemo(() => leadOf(document, lead ?? []), [document, lead]);
  const [wantsEnvelope, setWantsEnvelope] = useState(false);
  // A filter searches the whole message, so that it misses nothing.
  const top = wantsEnvelope || filtered ? ROOT : leading;
  const outline = useMemo(() => new Outline(document, filtered, top), [document, filtered, top]);
  const tree = useTree(outline);
  const node = tree.selected?.item.node ?? ROOT;
  const copyPath = useRef<HTMLButtonElement>(null);
  const copyValue = useRef<HTMLButtonElement>(null);
  const shortcuts = { p: () => copyPath.current?.click(), c: () => copyValue.current?.click() };

  function toggleEnvelope() {
    setWantsEnvelope(top !== ROOT);
    setQuery("");
  }

  function clearOnEscape(event: KeyboardEvent) {
    if (event.key === "Escape" && query !== "") {
      event.preventDefault();
      setQuery("");
    }
  }

  return (
    <>
      <Toolbar>
        <label className="relative flex min-w-0 flex-1 items-center">
          <Icon
            name={busy ? "spinner" : "search"}
            className="absolute left-1 size-3.5 text-muted"
          />
          <input
            type="search"
            aria-label={`Filter ${name}`}
            placeholder="Filter keys and values"
            value={query}
            maxLength={MAX_QUERY_LENGTH}
            spellCheck={false}
            autoComplete="off"
            onChange={(event) => setQuery(event.target.value)}
            onKeyDown={clearOnEscape}
            className="h-6 w-full rounded-md pr-1 pl-6 text-xs text-ellipsis placeholder:text-muted"
          />
        </label>
        {leading !== ROOT && (
          <button
            type="button"
            title="Show the whole JSON-RPC message"
            aria-pressed={top === ROOT}
            onClick={toggleEnvelope}
            className="h-6 rounded-md px-1.5 text-xs text-muted hover:text-ink aria-pressed:bg-hover aria-pressed:text-ink"
          >
            Envelope
          </button>
        )}
        <Button
          weight="quiet"
          icon="unfold"
          aria-label="Expand all"
          title="Expand all"
          onClick={tree.expandAll}
        />
        <Button
          weight="quiet"
          icon="fold"
          aria-label="Collapse all"
          title="Collapse all"
          onClick={tree.collapseAll}
        />
      </Toolbar>
      <p role="status" className="bg-panel px-3 text-xs/6 text-muted">
        {busy ? "Filtering…" : filtered && tally(filtered)}
      </p>
      <div className="flex grow flex-col">
        {tree.selected && <Tree label={`${name}: payload`} tree={tree} shortcuts={shortcuts} />}
      </div>
      <div className="flex h-7 items-center gap-1 border-t border-line pr-1 pl-3">
        <code className="flex-1 truncate text-xs text-muted">
          {clip(document.path(node), MAX_PATH_SHOWN)}
        </code>
        <CopyAction ref={copyPath} shortcut="p" read={() => document.path(node)}>
          Copy path
        </CopyAction>
        <CopyAction ref={copyValue} shortcut="c" read={() => document.value(node)}>
          Copy value
        </CopyAction>
      </div>
    </>
  );
}

function tally({ matches, hidden }: Filtered): string {
  const found = `${matches === 0 ? "No" : formatNumber(matches)} match${matches === 1 ? "" : "es"}`;
  return `${found} · ${formatCount(hidden, "row")} hidden`;
}
