// Edits named secrets. A stored value can be replaced or removed, but never read.

import { useRef } from "react";
import { flushSync } from "react-dom";
import { Button } from "../../controls/Button";
import type { Pair } from "./draft";

interface Props {
  noun: "header" | "variable";
  example: [name: string, value: string];
  pairs: Pair[];
  onChange: (pairs: Pair[]) => void;
}

export function Pairs({ noun, example, pairs, onChange }: Props) {
  const list = useRef<HTMLDivElement>(null);
  const adder = useRef<HTMLButtonElement>(null);
  const added = useRef(0);

  function add() {
    const pair = {
      key: `new ${pairs.length} ${added.current++}`,
      name: "",
      value: "",
      stored: null,
    };
    flushSync(() => onChange([...pairs, pair]));
    list.current?.querySelector<HTMLElement>("fieldset:last-of-type input")?.focus();
  }

  function remove(pair: Pair) {
    onChange(pairs.filter((each) => each !== pair));
    adder.current?.focus();
  }

  const change = (pair: Pair, changes: Partial<Pair>) =>
    onChange(pairs.map((each) => (each === pair ? { ...pair, ...changes } : each)));

  return (
    <div ref={list} className="flex flex-col items-start gap-2">
      {pairs.map((pair, index) => (
        <fieldset
          key={pair.key}
          aria-label={`${noun} ${index + 1}`}
          className="grid w-full min-w-0 grid-cols-[2fr_3fr_auto] items-center gap-2"
        >
          <input
            aria-label="Name"
            autoComplete="off"
            autoCapitalize="off"
            spellCheck={false}
            placeholder={example[0]}
            // The stored value is kept by its name, so a new name is a new pair.
            readOnly={pair.stored !== null}
            required={pair.value !== ""}
            value={pair.name}
            onChange={(event) => change(pair, { name: event.target.value })}
            className="field h-8! font-mono read-only:bg-panel"
          />
          <input
            aria-label="Value"
            type="password"
            autoComplete="new-password"
            placeholder={pair.stored ?? example[1]}
            value={pair.value}
            onChange={(event) => change(pair, { value: event.target.value })}
            className="field h-8! font-mono"
          />
          <Button
            weight="quiet"
            icon="cross"
            aria-label={`Remove ${pair.name || noun}`}
            onClick={() => remove(pair)}
          />
        </fieldset>
      ))}
      {pairs.some(({ stored }) => stored !== null) && (
        <p className="text-xs text-muted">A stored value is kept unless you type a new one.</p>
      )}
      <Button ref={adder} icon="plus" onClick={add}>
        Add a {noun}
      </Button>
    </div>
  );
}
