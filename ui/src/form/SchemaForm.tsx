// Edits an object by its JSON Schema, in fields or as JSON. Both modes edit the same JSON text.

import { type ReactNode, useId, useMemo } from "react";
import type { Slot } from "../kept/store";
import { Json } from "../payload/json/value";
import { FieldRow } from "./FieldRow";
import type { InputProps } from "./inputs/input";
import { JsonInput } from "./inputs/JsonInput";
import type { Mode } from "./ModeToggles";
import { Members } from "./Nested";
import type { Shape } from "./schema/shape";
import { propertiesIn } from "./schema/variants";
import { hasSecretField } from "./secrets";
import { readObject } from "./typed";
import { Form, ROOT_PATH } from "./unfinished";
import { useVariant } from "./useVariant";
import { WarningList } from "./WarningList";
import type { Warning } from "./warnings";

interface Props {
  shape: Shape;
  mode?: Mode;
  /** Where the caller keeps `text`. Typed text that is not yet JSON is kept beside it. */
  slot: Slot;
  /** A JSON object, without spacing. */
  text: string;
  onChange: (text: string) => void;
  warnings?: Warning[];
  /** Shown where there are no fields. */
  children?: ReactNode;
}

/** Must be drawn inside a `<form>`, which cannot be submitted while a typed text is not JSON. */
export function SchemaForm({ slot, ...props }: Props) {
  const hasSecrets = useMemo(() => hasSecretField(props.shape), [props.shape]);
  return (
    <Form value={{ slot, hasSecrets }}>
      <Editor {...props} />
    </Form>
  );
}

function Editor(props: Omit<Props, "slot">) {
  const { shape, mode = "Form", text, onChange, warnings = [], children } = props;
  const id = useId();
  const value = useMemo(() => Json.read(text), [text]);
  const object: Pick<InputProps, "value" | "onChange"> = {
    value,
    onChange: (next) => onChange(next ?? "{}"),
  };
  const { variant, picker, fill } = useVariant(shape, object, { id });
  const properties = propertiesIn(variant);

  if (mode === "JSON") {
    return (
      <div>
        <label htmlFor={id} className="sr-only">
          Parameters as JSON
        </label>
        <JsonInput {...object} path={ROOT_PATH} element={{ id }} read={readObject} roomy />
        <WarningList warnings={warnings} />
      </div>
    );
  }
  return (
    <div className="@container flex flex-col gap-2">
      {picker && (
        <FieldRow id={id} label="Variant" help={variant.description}>
          {picker}
        </FieldRow>
      )}
      {properties.length === 0 && text === "{}" && children}
      <Members
        key={shape.variants.indexOf(variant)}
        path={ROOT_PATH}
        properties={properties}
        depth={0}
        warnings={warnings}
        value={value}
        onChange={fill}
      />
      <WarningList warnings={warnings.filter(({ steps }) => steps.length === 0)} />
    </div>
  );
}
