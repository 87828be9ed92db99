// A textarea for a value that is typed as JSON.

import { readJson, type Typed } from "../typed";
import type { InputProps } from "./input";
import { useDraft } from "./useDraft";

const ONE_LINE_LENGTH = 48;
const MAX_ROWS = 12;

interface Props extends InputProps {
  read?: (typed: string) => Typed;
  /** The textarea is the whole editor, and not one field among others. */
  roomy?: boolean;
}

export function JsonInput({ read = readJson, roomy = false, ...props }: Props) {
  const { value } = props;
  const laidOut = roomy || (value?.text.length ?? 0) > ONE_LINE_LENGTH;
  const { box, problem } = useDraft(props, (laidOut ? value?.indented : value?.text) ?? "", read);
  return (
    <>
      <textarea
        {...box}
        rows={Math.max(box.value.split("\n", MAX_ROWS).length, roomy ? 5 : 2)}
        className="field block h-auto w-full py-1 font-mono text-xs/5"
      />
      {problem && <p role="alert" className="text-xs/5 text-bad" {...problem} />}
    </>
  );
}
