// What an MCP is called, and its own switch.

import { useId } from "react";
import { TextBox } from "../../controls/Labelled";
import { Section } from "../../controls/Section";
import { Switch } from "../../controls/Switch";
import type { Editing } from "./draft";

export function General({ mcp, draft, edit }: Editing) {
  const id = useId();
  const { name, slug, enabled } = { ...mcp, ...draft };
  return (
    <Section title="General" purpose="The slug is this MCP's name on the command line.">
      <div className="grid gap-3 sm:grid-cols-2">
        <TextBox label="Name" required value={name} onChange={(name) => edit({ name })} />
        <TextBox label="Slug" required mono value={slug} onChange={(slug) => edit({ slug })} />
      </div>
      <div className="flex items-start gap-2">
        <Switch id={id} on={enabled} onChange={(enabled) => edit({ enabled })} />
        <label htmlFor={id} className="font-medium">
          Enabled
        </label>
        {!enabled && (
          <span className="text-muted">While the MCP is disabled, every call is refused.</span>
        )}
      </div>
    </Section>
  );
}
