// What every control of a form is given.

import type { Json } from "../../payload/json/value";

export interface InputProps {
  /** Ties the control to its label, its helper text and its warnings. */
  element: {
    id: string;
    "aria-describedby"?: string;
    "aria-required"?: boolean;
    "aria-invalid"?: boolean;
  };
  /** Identifies the control within its form, and stays the same between visits. */
  path: string;
  placeholder?: string;
  /** The field's name, if its value is a secret and so is masked. */
  secretName?: string;
  /** Undefined while the field is left out. */
  value: Json | undefined;
  /** Takes compact JSON text, or undefined to leave the field out. */
  onChange: (value: string | undefined) => void;
}
