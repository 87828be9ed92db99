// One value of a form: the control that its schema calls for, and the menu that tells left out,
// empty and null apart.

import { type ReactNode, useId, useState } from "react";
import { type Action, ActionMenu } from "../controls/ActionMenu";
import { Button } from "../controls/Button";
import { FieldRow } from "./FieldRow";
import { CheckboxInput, ChoiceInput, ChoicesInput } from "./inputs/ChoiceInputs";
import type { InputProps } from "./inputs/input";
import { JsonInput } from "./inputs/JsonInput";
import { NumberInput } from "./inputs/NumberInput";
import { TextInput } from "./inputs/TextInput";
import { Items, Members } from "./Nested";
import { expectationOf, offersOf, placeholderOf } from "./schema/hints";
import type { Shape, Variant } from "./schema/shape";
import { canShow } from "./schema/variants";
import { useVariant } from "./useVariant";
import { WarningList } from "./WarningList";
import type { Warning } from "./warnings";

/** Deeper objects unfold only on request, so that a recursive schema does not draw for ever. */
const UNFOLDED_DEPTH = 1;
/** A longer list would be slow to draw, and easier to edit as text. */
const MAX_ITEMS = 100;

const BLANK_VALUES = new Map([
  ['""', "Empty string"],
  ["null", "null"],
  ["[]", "Empty array"],
  ["{}", "Empty object"],
]);

export interface FieldProps extends Pick<InputProps, "path" | "value" | "onChange"> {
  label: string;
  shape: Shape;
  required?: boolean;
  secret?: boolean;
  /** How many objects this field is nested in. */
  depth: number;
  warnings: Warning[];
  /** Takes an item out of its list. */
  onRemove?: () => void;
}

export function Field(props: FieldProps) {
  const { path, label, shape, required, depth, warnings, value, onChange, onRemove } = props;
  const id = useId();
  const { variant, picker, fill } = useVariant(shape, props, { "aria-label": `Kind of ${label}` });
  const [unfolded, setUnfolded] = useState(depth < UNFOLDED_DEPTH);
  if (!unfolded && value?.type === "object") {
    setUnfolded(true);
  }
  const [asJson, setAsJson] = useState(false);
  const tooLong = variant.control === "list" && (value?.items.length ?? 0) > MAX_ITEMS;
  const showable = !value || value.type === "null" || (canShow(variant, value) && !tooLong);
  if (!showable && !asJson) {
    setAsJson(true);
  }

  const shown: Variant = asJson ? { ...variant, control: "json" } : variant;
  const nests = shown.control === "list" || (shown.control === "object" && unfolded);
  const own = nests ? warnings.filter(({ steps }) => steps.length === 0) : warnings;
  const blank = BLANK_VALUES.get(value?.text ?? "");
  const input: InputProps = {
    element: {
      id,
      "aria-describedby": `${id}-warnings ${id}-help`,
      "aria-required": required,
      "aria-invalid": own.length > 0,
    },
    path,
    secretName: props.secret ? label : undefined,
    placeholder: value ? blank : placeholderOf(shape, shown),
    value,
    onChange,
  };

  const actions: (Action | false | undefined)[] = [
    onRemove
      ? { name: "Remove", run: onRemove }
      : value && { name: "Leave out", run: () => onChange(undefined) },
    ...offersOf(shape, variant).map(({ name, make }) => ({ name, run: () => onChange(make()) })),
    variant.control !== "json" &&
      showable && {
        name: asJson ? "Edit in the form" : "Edit as JSON",
        run: () => setAsJson(!asJson),
      },
  ];
  const within = { path, value, depth: depth + 1, warnings };
  const row = (
    <FieldRow
      id={id}
      label={label}
      required={required}
      expectation={[expectationOf(variant), shape.deprecated && "deprecated"]
        .filter(Boolean)
        .join(", ")}
      help={shape.description ?? variant.description}
      menu={<ActionMenu label={`More for ${label}`} actions={actions.filter((each) => !!each)} />}
    >
      {picker && <div className="mb-1">{picker}</div>}
      <Control variant={shown} nullable={shape.nullable} {...input}>
        {nests ? (
          blank && <p className="py-1 text-muted">{blank}</p>
        ) : (
          <Button weight="quiet" icon="plus" onClick={() => setUnfolded(true)}>
            {`Fill in ${label}${blank ? `, now ${blank}` : ""}`}
          </Button>
        )}
      </Control>
      <WarningList id={`${id}-warnings`} warnings={own} />
    </FieldRow>
  );

  return (
    <div {...(nests && { role: "group", "aria-labelledby": `${id}-label` })}>
      {row}
      {nests && (
        <div className="@container mt-1 ml-1 border-l-2 border-line pl-3">
          {shown.control === "object" && (
            <Members
              key={shape.variants.indexOf(variant)}
              {...within}
              properties={shown.properties}
              onChange={fill}
            />
          )}
          {shown.control === "list" && (
            <Items {...within} label={label} item={shown.item()} onChange={onChange} />
          )}
        </div>
      )}
    </div>
  );
}

interface ControlProps extends InputProps {
  variant: Variant;
  nullable: boolean;
  /** Drawn in the row of an object or a list, whose own fields come below. */
  children: ReactNode;
}

function Control({ variant, nullable, children, ...input }: ControlProps) {
  switch (variant.control) {
    case "text":
      return <TextInput {...input} />;
    case "number":
      return <NumberInput {...input} />;
    case "checkbox":
      return <CheckboxInput {...input} />;
    case "choice":
      return <ChoiceInput {...input} options={variant.options} nullable={nullable} />;
    case "choices":
      return (
        <>
          <ChoicesInput
            {...input}
            options={variant.options}
            labelId={`${input.element.id}-label`}
          />
          {!input.value?.items.length && <p className="text-xs text-muted">{input.placeholder}</p>}
        </>
      );
    case "json":
      return <JsonInput {...input} />;
    case "object":
    case "list":
      return children;
  }
}
