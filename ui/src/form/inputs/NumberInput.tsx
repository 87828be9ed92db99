// A number input that keeps every digit. The browser's own steps through a float, and so rounds.

import type { KeyboardEvent } from "react";
import { Masked } from "../../controls/Masked";
import { readNumber, stepped } from "../typed";
import type { InputProps } from "./input";
import { useDraft } from "./useDraft";

export function NumberInput(props: InputProps) {
  const number = props.value?.type === "number" ? props.value.text : undefined;
  const { box, problem } = useDraft(props, number ?? "", readNumber);

  function onKeyDown(event: KeyboardEvent) {
    if (!problem && (event.key === "ArrowUp" || event.key === "ArrowDown")) {
      event.preventDefault();
      props.onChange(stepped(number ?? "0", event.key === "ArrowUp" ? 1n : -1n) ?? number);
    }
  }

  return (
    <>
      {props.secretName === undefined ? (
        <input
          {...box}
          role="spinbutton"
          aria-valuetext={number}
          onKeyDown={onKeyDown}
          className="field w-full text-number tabular-nums"
        />
      ) : (
        <Masked name={props.secretName}>
          {(masking) => <input {...box} {...masking} className="field w-full" />}
        </Masked>
      )}
      {problem && <p role="alert" className="text-xs/5 text-bad" {...problem} />}
    </>
  );
}
