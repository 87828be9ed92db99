// What a server offers to be read: a resource, a template of resources, and a prompt.

import { useId } from "react";
import { CodeLine } from "../../controls/Code";
import { FieldRow } from "../../form/FieldRow";
import { ANYTHING } from "../../form/schema/shape";
import { useKeptText } from "../../kept/useKept";
import { Json } from "../../payload/json/value";
import { type PaneProps, Stage } from "../call/Stage";
import { Caution, Heading } from "../Heading";
import { slotOf, useKeptValues } from "../kept";
import { Arguments, type Values } from "./Arguments";
import { expand, variablesOf } from "./template";

const reading = (uri: string) => ({ method: "resources/read", params: JSON.stringify({ uri }) });

/** The URI can be changed, since a server need not list all that it can read. */
export function ResourcePane(pane: PaneProps) {
  const id = useId();
  const slot = slotOf(pane.mcp.id, pane.selection);
  const [uri = pane.selection.name, setUri] = useKeptText({ ...slot, place: "sessionStorage" });
  return (
    <Stage {...pane} action="Read" request={reading(uri)}>
      <Heading {...pane} />
      <div className="@container">
        <FieldRow id={id} label="uri" required>
          <input
            id={id}
            value={uri}
            spellCheck={false}
            autoComplete="off"
            onChange={({ target }) => setUri(target.value)}
            className="field w-full font-mono text-xs"
          />
        </FieldRow>
      </div>
    </Stage>
  );
}

export function TemplatePane(pane: PaneProps) {
  const template = pane.selection.name;
  const form = useValues(pane);
  const uri = expand(template, (name) => new Map(Object.entries(form.values)).get(name));
  return (
    <Stage {...pane} action="Read" request={reading(uri)}>
      <Heading {...pane} />
      <Arguments
        {...form}
        reference={{ type: "ref/resource", uri: template }}
        wanted={variablesOf(template)}
      />
      <CodeLine copyAs="the URI">{uri}</CodeLine>
    </Stage>
  );
}

export function PromptPane(pane: PaneProps) {
  const { name } = pane.selection;
  const form = useValues(pane);
  const wanted = (pane.entry?.definition.get("arguments")?.items ?? []).map((argument) => ({
    name: argument.get("name")?.plain ?? "",
    required: argument.get("required")?.isTrue ?? false,
    description: argument.get("description")?.string,
  }));
  // A value that is kept for an argument which has gone is out of sight, and so is not sent.
  const given = Object.entries(form.values).filter(([key]) => wanted.some((a) => a.name === key));
  const params = JSON.stringify({ name, arguments: Object.fromEntries(given) });
  return (
    <Stage {...pane} action="Get the prompt" request={{ method: "prompts/get", params }}>
      <Heading {...pane} />
      {!pane.entry && <Caution>This prompt is not in the list now.</Caution>}
      <Arguments {...form} reference={{ type: "ref/prompt", name }} wanted={wanted} />
    </Stage>
  );
}

function useValues({ mcp, selection }: PaneProps) {
  const [kept = "{}", setKept] = useKeptValues(slotOf(mcp.id, selection), ANYTHING);
  const members = Array.from(Json.read(kept)?.members ?? [], ([name, { plain }]) => [name, plain]);
  const values: Values = Object.fromEntries(members);
  return { mcpId: mcp.id, values, onChange: (next: Values) => setKept(JSON.stringify(next)) };
}
