// The arguments of a prompt or a resource template: strings, which the server offers to complete.

import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { type KeyboardEvent, useId, useState } from "react";
import { Masked } from "../../controls/Masked";
import { useSettled } from "../../controls/useSettled";
import { FieldRow } from "../../form/FieldRow";
import { isSecretName } from "../../form/secret-names";
import { formatNumber } from "../../format/quantities";
import { ask } from "../call/requests";
import { useCaller } from "../caller";

export type Values = Record<string, string>;

interface Argument {
  name: string;
  required: boolean;
  description?: string;
}

interface Props {
  mcpId: string;
  /** Names the prompt or template to `completion/complete`. */
  reference: object;
  values: Values;
  onChange: (values: Values) => void;
}

export function Arguments({ wanted, ...props }: Props & { wanted: Argument[] }) {
  return (
    <div className="@container flex flex-col gap-2">
      {wanted.map((argument) => {
        const Field = isSecretName(argument.name) ? SecretField : ArgumentField;
        return <Field key={argument.name} argument={argument} {...props} />;
      })}
    </div>
  );
}

/**
 * A secret field asks for no completions, which would send the server a password letter by letter.
 */
function SecretField({ values, onChange, argument }: Props & { argument: Argument }) {
  const id = useId();
  const { name, required, description } = argument;
  const { [name]: value = "", ...others } = values;
  return (
    <FieldRow id={id} label={name} required={required} help={description}>
      <Masked name={name}>
        {(masking) => (
          <input
            {...masking}
            id={id}
            aria-describedby={`${id}-help`}
            aria-required={required}
            spellCheck={false}
            value={value}
            onChange={({ target }) =>
              onChange(target.value === "" ? others : { ...values, [name]: target.value })
            }
            className="field w-full"
          />
        )}
      </Masked>
    </FieldRow>
  );
}

function ArgumentField({
  mcpId,
  reference,
  values,
  onChange,
  argument,
}: Props & { argument: Argument }) {
  const id = useId();
  const { name, required, description } = argument;
  const value = Object.hasOwn(values, name) ? (values[name] ?? "") : "";
  const { [name]: _, ...others } = values;
  const [open, setOpen] = useState(false);
  const [active, setActive] = useState(-1);
  const request = { ref: reference, argument: { name, value }, context: { arguments: others } };
  const { offers, more } = useCompletion(mcpId, JSON.stringify(request), open);
  const listed = open && offers.length > 0;

  function set(next: string, stillOpen: boolean) {
    onChange(next === "" ? others : { ...values, [name]: next });
    setOpen(stillOpen);
    setActive(-1);
  }

  function onKeyDown(event: KeyboardEvent) {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    const offer = listed ? offers[active] : undefined;
    if (step) {
      event.preventDefault();
      const next = Math.max(Math.min(active + step, offers.length - 1), -1);
      setOpen(true);
      setActive(next);
      document.getElementById(`${id}-${next}`)?.scrollIntoView({ block: "nearest" });
    } else if (event.key === "Enter" && offer !== undefined) {
      event.preventDefault();
      set(offer, false);
    } else if (event.key === "Enter" || event.key === "Escape") {
      setOpen(false);
    }
  }

  return (
    <FieldRow id={id} label={name} required={required} help={description}>
      <input
        id={id}
        role="combobox"
        aria-autocomplete="list"
        aria-expanded={listed}
        aria-controls={listed ? `${id}-offers` : undefined}
        aria-activedescendant={listed && active >= 0 ? `${id}-${active}` : undefined}
        aria-describedby={`${id}-help`}
        aria-required={required}
        autoComplete="off"
        spellCheck={false}
        value={value}
        onChange={({ target }) => set(target.value, true)}
        onFocus={() => setOpen(true)}
        onBlur={() => setOpen(false)}
        onKeyDown={onKeyDown}
        className="field w-full focus:[anchor-name:--completing]"
      />
      {listed && (
        <div
          id={`${id}-offers`}
          ref={showOnTop}
          popover="manual"
          role="listbox"
          aria-label={`Completions of ${name}`}
          tabIndex={-1}
          // The input keeps the focus.
          onMouseDown={(event) => event.preventDefault()}
          className="drop-down max-h-52 w-[anchor-size(width)] [position-anchor:--completing] [position-area:bottom_span-right]"
        >
          {offers.map((offer, index) => (
            // biome-ignore lint/a11y/useFocusableInteractive: the input holds the focus.
            // biome-ignore lint/a11y/useKeyWithClickEvents: the input handles the keys.
            <div
              key={offer}
              id={`${id}-${index}`}
              role="option"
              aria-selected={index === active}
              onClick={() => set(offer, false)}
              className="cursor-pointer truncate rounded-md px-2 py-1 hover:bg-hover aria-selected:bg-accent-wash"
            >
              {offer}
            </div>
          ))}
          {more > 0 && (
            <p aria-hidden="true" className="px-2 py-1 text-xs text-muted">
              and {formatNumber(more)} more
            </p>
          )}
        </div>
      )}
    </FieldRow>
  );
}

const showOnTop = (element: HTMLElement | null) => element?.showPopover();

/** A server that cannot complete offers nothing. */
function useCompletion(mcpId: string, params: string, wanted: boolean) {
  const settled = useSettled(params);
  const caller = useCaller(mcpId);
  const { data } = useQuery({
    queryKey: ["playground", mcpId, "completion", caller, settled],
    enabled: wanted && settled === params,
    async queryFn({ signal }) {
      const { result } = await ask(
        mcpId,
        { method: "completion/complete", params: settled, caller },
        signal,
      );
      const completion = result?.get("completion");
      const offers = [...new Set(completion?.get("values")?.items.map(({ plain }) => plain))];
      return { offers, more: (completion?.get("total")?.approximate ?? 0) - offers.length };
    },
    placeholderData: keepPreviousData,
    gcTime: 0,
    refetchOnWindowFocus: false,
  });
  return data ?? { offers: [], more: 0 };
}
