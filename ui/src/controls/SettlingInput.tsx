// A text box that reports its value once the typing has paused, or on Enter.

import { type ComponentProps, useEffect, useEffectEvent, useState } from "react";

const PAUSE_MS = 200;

interface Props extends Omit<ComponentProps<"input">, "value" | "onChange" | "onKeyDown"> {
  value: string;
  /** Says what is wrong with a text. Such a text is not reported, and the reason shows under the box. */
  check?: (text: string) => string | undefined;
  onSettle: (value: string) => void;
}

/** Enter and Escape also give up the focus, so that the page's shortcuts work again. */
export function SettlingInput({ value, check, onSettle, ...input }: Props) {
  const [draft, setDraft] = useState(value);
  const [lastValue, setLastValue] = useState(value);
  if (value !== lastValue) {
    setLastValue(value);
    setDraft(value);
  }

  const problem = check?.(draft);
  const isNew = draft !== value && !problem;
  const settle = useEffectEvent(onSettle);
  useEffect(() => {
    if (isNew) {
      const timer = setTimeout(() => settle(draft), PAUSE_MS);
      return () => clearTimeout(timer);
    }
  }, [draft, isNew]);

  return (
    <>
      <input
        aria-invalid={problem ? true : undefined}
        autoComplete="off"
        spellCheck={false}
        {...input}
        value={draft}
        onChange={(event) => setDraft(event.target.value)}
        onKeyDown={({ key, currentTarget, nativeEvent }) => {
          if ((key === "Enter" || key === "Escape") && !nativeEvent.isComposing) {
            if (isNew) {
              onSettle(draft);
            }
            currentTarget.blur();
          }
        }}
      />
      {problem && (
        <p
          role="alert"
          className="absolute top-full right-0 z-20 mt-1 w-44 rounded-md border border-line bg-page px-2 py-1 text-xs whitespace-normal text-bad shadow-lg"
        >
          {problem}
        </p>
      )}
    </>
  );
}
