// Holds what is typed into a control for as long as it stands for the control's value, since
// half a number or half an array is not JSON and cannot be that value.

import { useEffect, useEffectEvent, useState } from "react";
import type { Typed } from "../typed";
import { type Draft, useUnfinished } from "../unfinished";
import type { InputProps } from "./input";

type Box = HTMLInputElement | HTMLTextAreaElement;

/** Gives the attributes of the box. `written` is how the value reads when there is no draft. */
export function useDraft(
  { element, path, placeholder, value, onChange }: InputProps,
  written: string,
  read: (typed: string) => Typed,
) {
  const unfinished = useUnfinished();
  const [latest, setLatest] = useState<Draft | undefined>(() => unfinished.at(path));
  const draft = latest?.over === value?.text ? latest : undefined;
  if (latest && !draft) {
    setLatest(undefined);
  }
  const problem = draft?.problem;
  const problemId = `${element.id}-problem`;

  const keep = useEffectEvent((kept: Draft | undefined) => unfinished.keep(path, kept));
  useEffect(() => keep(draft?.problem ? draft : undefined), [draft]);

  function type(typed: string) {
    const result = read(typed);
    if (result.problem === undefined) {
      setLatest({ typed, over: result.value });
      onChange(result.value);
    } else {
      setLatest({ typed, problem: result.problem, over: value?.text });
    }
  }

  const box = {
    ...element,
    ...(problem && { "aria-invalid": true, "aria-describedby": problemId }),
    placeholder,
    value: draft?.typed ?? written,
    spellCheck: false,
    autoComplete: "off",
    autoCapitalize: "off",
    onChange: ({ target }: { target: Box }) => type(target.value),
    // The browser then refuses to submit the form, which would send an older value than is shown.
    ref: (node: Box | null) => node?.setCustomValidity(problem ?? ""),
  };
  return { box, problem: problem && { id: problemId, children: problem } };
}
