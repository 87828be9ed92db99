// One choice among a few, side by side where there is room, each with what it means.

import { useId } from "react";

export interface Card<Value> {
  value: Value;
  name: string;
  meaning?: string;
}

interface Props<Value> {
  label: string;
  cards: readonly Card<Value>[];
  value: Value;
  /** Stack the cards vertically, however wide the page is. */
  stacked?: boolean;
  onChange: (value: Value) => void;
}

export function RadioCards<Value>({ label, cards, value, stacked, onChange }: Props<Value>) {
  const group = useId();
  return (
    <fieldset aria-label={label} className={stacked ? "grid gap-2" : "flex flex-wrap gap-2"}>
      {cards.map((card) => (
        <label
          key={card.name}
          className={`flex flex-1 cursor-pointer items-start gap-2 rounded-lg border border-line px-3 py-2 has-checked:border-accent ${card.meaning ? "basis-48" : "whitespace-nowrap"}`}
        >
          <input
            type="radio"
            name={group}
            checked={card.value === value}
            onChange={() => onChange(card.value)}
            className="mt-1 shrink-0 accent-accent outline-offset-2"
          />
          <span>
            <span className="block font-medium">{card.name}</span>
            {card.meaning && <span className="block text-xs text-muted">{card.meaning}</span>}
          </span>
        </label>
      ))}
    </fieldset>
  );
}
