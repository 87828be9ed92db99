// Lays out one field: its label, its control, and its helper text beside or below that.

import type { ReactNode } from "react";

interface Props {
  /** The control's id. The label has `<id>-label`, and the helper text `<id>-help`. */
  id: string;
  label: string;
  required?: boolean;
  /** What the value should be, in a few words. */
  expectation?: string;
  help?: string;
  menu?: ReactNode;
  children: ReactNode;
}

/** Must be drawn inside an `@container`. */
export function FieldRow({ id, label, required, expectation, help, menu, children }: Props) {
  return (
    <div className="grid grid-cols-1 items-start gap-x-3 @md:grid-cols-[9rem_minmax(0,1fr)] @3xl:grid-cols-[11rem_minmax(0,1fr)_minmax(0,1fr)]">
      <p className="py-1 font-medium wrap-anywhere">
        <label id={`${id}-label`} htmlFor={id}>
          {label}
        </label>
        {required && (
          <span aria-hidden="true" title="Required" className="pl-0.5 text-bad">
            *
          </span>
        )}
      </p>
      <div className="flex items-start gap-1">
        <div className="min-w-0 flex-1">{children}</div>
        <div className="-my-0.5 flex w-8 shrink-0">{menu}</div>
      </div>
      <p
        id={`${id}-help`}
        className="text-xs/5 whitespace-pre-line text-muted wrap-anywhere empty:hidden @md:col-start-2 @3xl:col-start-3 @3xl:py-1"
      >
        {expectation && <code className="mr-1 rounded-sm bg-hover px-1">{expectation}</code>}
        {expectation && help ? ` ${help}` : help}
      </p>
    </div>
  );
}
