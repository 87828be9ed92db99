// The fields inside an object or a list. An object or a list that is emptied is left out.

import { useState } from "react";
import { Button } from "../controls/Button";
import { arrayOf, objectOf } from "../payload/json/value";
import { Field, type FieldProps } from "./Field";
import { ANYTHING, type Property, type Shape } from "./schema/shape";
import { recast } from "./schema/variants";
import { isSecretField } from "./secrets";
import { pathTo, useUnfinished } from "./unfinished";
import { WarningList } from "./WarningList";
import { warningsWithin } from "./warnings";

type Within = Pick<FieldProps, "path" | "value" | "onChange" | "depth" | "warnings">;

const UNDECLARED: Shape = { ...ANYTHING, description: "The schema does not declare this field." };

export function Members({ properties, ...within }: Within & { properties: Property[] }) {
  const { path, value, onChange, depth, warnings } = within;
  const declared = new Set(properties.map(({ name }) => name));
  // Members that the schema does not declare get a field too, which stays while it is empty.
  const [undeclared, setUndeclared] = useState<string[]>([]);
  const strangers = [...(value?.members.keys() ?? [])].filter((name) => !declared.has(name));
  if (strangers.some((name) => !undeclared.includes(name))) {
    setUndeclared(strangers);
  }
  const fields = properties.concat(
    undeclared
      .filter((name) => !declared.has(name))
      .map((name) => ({ name, required: false, shape: () => UNDECLARED })),
  );

  function set(name: string, member: string | undefined) {
    const next = value ? value.with(name, member) : objectOf([[name, member]]);
    onChange(next === "{}" ? undefined : next);
  }

  const unplaced = warnings.filter(
    ({ steps: [first] }) => first !== undefined && !fields.some(({ name }) => name === first),
  );
  return (
    <div className="flex flex-col gap-2">
      {fields.map(({ name, required, shape }) => (
        <Field
          key={name}
          path={pathTo(path, name)}
          label={labelOf(name, shape())}
          shape={shape()}
          required={required}
          secret={isSecretField(name, shape())}
          depth={depth}
          warnings={warningsWithin(warnings, name)}
          value={value?.get(name)}
          onChange={(member) => set(name, member)}
        />
      ))}
      <WarningList warnings={unplaced} />
    </div>
  );
}

/** The name is what gets sent. A title is added unless it only spells that name more prettily. */
function labelOf(name: string, { title }: Shape): string {
  const letters = (text: string) => text.toLowerCase().replace(/[\s_-]/g, "");
  return title && letters(title) !== letters(name) ? `${title} (${name})` : name;
}

export function Items({ label, item, ...within }: Within & { label: string; item: Shape }) {
  const { path, value, onChange, depth, warnings } = within;
  const texts = value?.items.map(({ text }) => text) ?? [];
  // Fields keep drafts, so those after a removed item must not inherit their neighbour's.
  const [removals, setRemovals] = useState(0);
  const unfinished = useUnfinished();

  function remove(index: number) {
    unfinished.removeItem(path, index);
    setRemovals(removals + 1);
    onChange(texts.length > 1 ? arrayOf(texts.toSpliced(index, 1)) : undefined);
  }

  const fresh = recast(undefined, item.variants.find(isObject) ?? item.variants[0]) ?? "{}";
  return (
    <div className="flex flex-col gap-2">
      {value?.items.map((each, index) => (
        <Field
          // biome-ignore lint/suspicious/noArrayIndexKey: items have no identity but their place.
          key={`${removals} ${index}`}
          path={pathTo(path, index)}
          label={`${label}[${index}]`}
          shape={item}
          depth={depth}
          warnings={warningsWithin(warnings, String(index))}
          value={each}
          onChange={(text) => onChange(arrayOf(texts.with(index, text ?? emptied(each.text))))}
          onRemove={() => remove(index)}
        />
      ))}
      <div>
        <Button weight="quiet" icon="plus" onClick={() => onChange(arrayOf([...texts, fresh]))}>
          Add to {label}
        </Button>
      </div>
    </div>
  );
}

const isObject = ({ control }: Shape["variants"][0]) => control === "object";

/** An item cannot be left out without moving the others, so a cleared one keeps its place. */
const emptied = (text: string) => ({ "{": "{}", '"': '""' })[text.charAt(0)] ?? "null";
