// Edits the exact text of a call's arguments.

import { type KeyboardEvent, useId, useMemo } from "react";
import { Button } from "../../controls/Button";
import { Code } from "../../controls/Code";
import { formatNumber } from "../../format/quantities";
import { useIsRelay } from "../../sign-in/me";
import { checkDraft, draftOf, MAX_EDITABLE_LENGTH } from "./draft";

interface Props {
  attemptId: string;
  original: string;
  /** Undefined until the user changes something. */
  draft: string | undefined;
  /** The call has sealed secrets. */
  sealed: boolean;
  takesFocus: boolean;
  busy: boolean;
  onChange: (draft: string | undefined) => void;
  onSend: (text: string) => void;
  onClose: () => void;
}

const focusOnMount = (element: HTMLElement | null) => element?.focus();

export function ArgumentsEditor(props: Props) {
  const { attemptId, original, draft, sealed, busy, onChange, onSend, onClose } = props;
  const id = useId();
  const relayFlag = useIsRelay() ? ` --relay ${location.origin}` : "";
  const laidOut = useMemo(() => draftOf(original), [original]);
  const value = draft ?? laidOut;
  const { text, problem } = useMemo(() => checkDraft(value ?? ""), [value]);

  if (value === null) {
    return (
      <p role="status" className="mt-3 rounded-md bg-warn-wash px-3 py-1.5 text-warn">
        These arguments are longer than the {formatNumber(MAX_EDITABLE_LENGTH)} characters that can
        be edited here. Change them with{" "}
        <Code>{`staple replay ${attemptId} NAME=VALUE${relayFlag}`}</Code>.
      </p>
    );
  }

  function send() {
    if (text !== null) {
      onSend(text);
    }
  }

  function onKeyDown(event: KeyboardEvent) {
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) {
      event.preventDefault();
      send();
    } else if (event.key === "Escape") {
      event.preventDefault();
      onClose();
    }
  }

  return (
    <div className="mt-3 flex flex-col overflow-hidden rounded-md border border-line bg-page">
      <div className="flex h-8 items-center justify-between border-b border-line pr-1 pl-3">
        <label htmlFor={id} className="font-semibold">
          Arguments
        </label>
        <Button
          weight="quiet"
          aria-disabled={value === laidOut}
          onClick={() => onChange(undefined)}
        >
          Reset
        </Button>
      </div>
      <textarea
        ref={props.takesFocus ? focusOnMount : undefined}
        id={id}
        value={value}
        rows={Math.min(Math.max(value.split("\n").length + 1, 5), 12)}
        spellCheck={false}
        autoCapitalize="off"
        autoCorrect="off"
        aria-invalid={problem !== null}
        aria-describedby={`${id}-problem`}
        onChange={(event) => onChange(event.target.value)}
        onKeyDown={onKeyDown}
        className="px-3 py-2 font-mono text-xs/5"
      />
      {sealed && (
        <p className="border-t border-line px-3 py-1 text-xs text-muted">
          Where you leave [redacted] as it is, the real value is sent. A reload drops these edits.
        </p>
      )}
      <div className="flex items-center gap-3 border-t border-line p-2">
        <Button
          weight="primary"
          icon={busy ? "spinner" : "replay"}
          title="Ctrl+Enter or ⌘+Enter"
          aria-disabled={busy || text === null}
          onClick={send}
        >
          Send edited call
        </Button>
        <p id={`${id}-problem`} role="status" className="text-xs text-bad">
          {problem}
        </p>
      </div>
    </div>
  );
}
