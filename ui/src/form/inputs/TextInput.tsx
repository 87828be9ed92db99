// A text input, which becomes a textarea once its text has several lines.

import { type ClipboardEvent, type KeyboardEvent, useLayoutEffect, useRef, useState } from "react";
import { Masked, type Masking } from "../../controls/Masked";
import { quote } from "../../payload/json/value";
import type { InputProps } from "./input";

const MAX_ROWS = 8;

export function TextInput({ element, placeholder, secretName, value, onChange }: InputProps) {
  const text = value?.string ?? "";
  const [multiline, setMultiline] = useState(false);
  if (!multiline && /[\r\n]/.test(text)) {
    setMultiline(true);
  }

  // The textarea takes over the caret from the input that it replaces.
  const textarea = useRef<HTMLTextAreaElement>(null);
  const caret = useRef<number>(null);
  useLayoutEffect(() => {
    if (multiline && caret.current !== null) {
      textarea.current?.focus();
      textarea.current?.setSelectionRange(caret.current, caret.current);
    }
  }, [multiline]);

  /** Inserts text that has line breaks, which an `<input>` would drop. */
  function insertLines(
    event: ClipboardEvent<HTMLInputElement> | KeyboardEvent<HTMLInputElement>,
    lines: string,
  ) {
    if (/[\r\n]/.test(lines)) {
      event.preventDefault();
      const { selectionStart, selectionEnd } = event.currentTarget;
      const before = text.slice(0, selectionStart ?? 0) + lines;
      caret.current = before.length;
      onChange(quote(before + text.slice(selectionEnd ?? 0)));
    }
  }

  const box = {
    ...element,
    placeholder,
    value: text,
    spellCheck: false,
    autoComplete: "off",
    autoCapitalize: "off",
    onChange: ({ target }: { target: { value: string } }) =>
      onChange(target.value === "" ? undefined : quote(target.value)),
  };
  function draw(masking?: Masking) {
    return multiline ? (
      <textarea
        {...box}
        ref={textarea}
        rows={Math.max(text.split("\n", MAX_ROWS).length, 2)}
        className={`field block h-auto w-full py-1 ${masking?.type === "password" ? "[-webkit-text-security:disc]" : ""}`}
      />
    ) : (
      <input
        {...box}
        type="text"
        {...masking}
        onPaste={(event) => insertLines(event, event.clipboardData.getData("text"))}
        onKeyDown={(event) =>
          insertLines(event, event.key === "Enter" && event.shiftKey ? "\n" : "")
        }
        className="field w-full"
      />
    );
  }
  return secretName === undefined ? draw() : <Masked name={secretName}>{draw}</Masked>;
}
