// A text box that reports its value once the typing has paused, or on Enter.

import { type ComponentProps, useEffect, useEffectEvent, useState } from "react";

const PAUSE_MS = 200;

interface Props extends Omit<ComponentProps<"input">, "value" | "onChange" | "onKeyDown"> {
  value: string;
  onSettle: (value: string) => void;
}

/** Enter and Escape also give up the focus, so that the page's shortcuts work again. */
export function SettlingInput({ value, onSettle, ...input }: Props) {
  const [draft, setDraft] = useState(value);
  const [lastValue, setLastValue] = useState(value);
  if (value !== lastValue) {
    setLastValue(value);
    setDraft(value);
  }

  const settle = useEffectEvent(onSettle);
  useEffect(() => {
    if (draft !== value) {
      const timer = setTimeout(() => settle(draft), PAUSE_MS);
      return () => clearTimeout(timer);
    }
  }, [draft, value]);

  return (
    <input
      autoComplete="off"
      spellCheck={false}
      {...input}
      value={draft}
      onChange={(event) => setDraft(event.target.value)}
      onKeyDown={({ key, currentTarget, nativeEvent }) => {
        if ((key === "Enter" || key === "Escape") && !nativeEvent.isComposing) {
          if (draft !== value) {
            onSettle(draft);
          }
          currentTarget.blur();
        }
      }}
    />
  );
}
