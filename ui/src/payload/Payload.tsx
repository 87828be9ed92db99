// The payload viewer: JSON as a tree, and any body at all as its raw text or its bytes.

import { memo, useCallback, useMemo, useState } from "react";
import { Loading } from "../controls/Placeholder";
import { describeFault } from "./json/fault";
import { scan } from "./json/scan";
import { PagedView } from "./PagedView";
import { pagesOfBase64, pagesOfText, pagesOfUtf8 } from "./pages";
import type { KeyPath } from "./tree/lead";
import { TreeView } from "./tree/TreeView";
import { useWork } from "./work";

type View = "Tree" | "Raw" | "Hex";

const PAGES = { Raw: pagesOfText, Hex: pagesOfUtf8 };

interface Props {
  /** Used in the accessible names of the viewer's controls: "Filter Sent", "Sent: payload". */
  name: string;
  text: string | null;
  /** In place of `text`, for a body that is not UTF-8. */
  base64?: string | null;
  /** The text is only the start of the message. */
  cut?: boolean;
  /** The tree opens at the first of these values that exists, with the envelope a click away. */
  lead?: readonly KeyPath[];
}

export const Payload = memo(function Payload({ name, text, base64, cut = false, lead }: Props) {
  return (
    <div className="flex min-w-0 grow flex-col">
      {text ? (
        <Text name={name} text={text} cut={cut} lead={lead} />
      ) : base64 ? (
        <PagedView name={name} pages={pagesOfBase64(base64)} remark="This is not UTF-8 text." />
      ) : (
        <p className="px-3 py-2 text-muted">No payload.</p>
      )}
    </div>
  );
});

function Text({ name, text, cut, lead }: Props & { text: string; cut: boolean }) {
  const { result, busy } = useWork(useCallback(() => scan(text, cut), [text, cut]));
  const [chosen, choose] = useState<View | null>(null);
  const offered: View[] = result?.document ? ["Tree", "Raw", "Hex"] : ["Raw", "Hex"];
  const view = offered.find((each) => each === chosen) ?? (result?.document ? "Tree" : "Raw");
  const pages = useMemo(
    () => (view === "Tree" || busy ? null : PAGES[view](text)),
    [view, busy, text],
  );
  const remark = useMemo(
    () => (result?.fault && /^\s*[[{]/.test(text) ? describeFault(text, result.fault) : null),
    [result, text],
  );
  if (busy || !result) {
    return <Loading what="Reading the payload" />;
  }

  // The switch is outside the views, so that it keeps the focus as they change.
  return (
    <div className="relative flex grow flex-col">
      <fieldset aria-label={`View of ${name}`} className="absolute top-1 right-1 flex">
        {offered.map((each) => (
          <button
            key={each}
            type="button"
            aria-pressed={each === view}
            onClick={() => choose(each)}
            className="h-6 w-10 rounded-md text-xs text-muted hover:text-ink aria-pressed:bg-hover aria-pressed:font-semibold aria-pressed:text-ink"
          >
            {each}
          </button>
        ))}
      </fieldset>
      {result.document && (
        // The tree is only hidden, so that it keeps its folds, filter and scroll position.
        <div
          className={`flex grow flex-col ${view === "Tree" ? "" : "invisible absolute inset-0 overflow-hidden"}`}
        >
          <TreeView name={name} document={result.document} lead={lead} />
        </div>
      )}
      {pages && <PagedView key={view} name={name} pages={pages} remark={remark} />}
    </div>
  );
}
