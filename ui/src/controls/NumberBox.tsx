// A box for a number, which keeps its form from being submitted while it holds anything else.
// The browser's own number box drops a typed comma, and so would turn 0,5 into 5.

import { type ComponentProps, useId } from "react";
import { type Limits, numberProblem } from "./number";

interface Props extends Omit<ComponentProps<"input">, "value" | "onChange" | "ref"> {
  limits: Limits;
  /** The text as the user typed it. */
  value: string;
  onChange: (value: string) => void;
}

/** The error message follows the box, and takes a line of its own in a row that wraps. */
export function NumberBox({ limits, onChange, ...input }: Props) {
  const problemId = useId();
  const problem = numberProblem(input.value, limits);
  return (
    <>
      <input
        inputMode={limits.whole ? "numeric" : "decimal"}
        autoComplete="off"
        {...input}
        {...(problem && { "aria-invalid": true, "aria-describedby": problemId })}
        ref={(box) => box?.setCustomValidity(problem ?? "")}
        onChange={(event) => onChange(event.target.value)}
      />
      {problem && (
        <p id={problemId} role="alert" className="order-last w-full text-xs text-bad">
          {problem}
        </p>
      )}
    </>
  );
}
