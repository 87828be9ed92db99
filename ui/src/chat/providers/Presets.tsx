// The ways to get a provider, the free and local ones first.

import { type ReactNode, useState } from "react";
import type { Preset } from "../../api/model";
import { Button } from "../../controls/Button";
import { Code, CodeLine } from "../../controls/Code";
import { useIsRelay } from "../../sign-in/me";
import { ProviderDialog } from "./ProviderDialog";

const OTHER: Preset = {
  id: "other",
  name: "",
  api: "openai",
  base_url: "",
  key_variable: null,
  local: false,
};

export function Presets({ presets }: { presets: Preset[] }) {
  const [adding, setAdding] = useState<Preset | null>(null);
  const isRelay = useIsRelay();
  const buttons = (local: boolean) =>
    [...presets, OTHER]
      .filter((preset) => preset.local === local)
      .map((preset) => (
        <Button key={preset.id} icon="plus" onClick={() => setAdding(preset)}>
          {preset.name || "Another API"}
        </Button>
      ));
  return (
    <div className="flex flex-col gap-3">
      {isRelay && (
        <p className="text-muted">
          Every user of this relay can chat with a provider that you add. Their chats are billed to
          the provider's API key.
        </p>
      )}
      <Way title={`Free, on ${isRelay ? "the relay's" : "your"} machine`} buttons={buttons(true)}>
        <p>Start a local server with a model that can call tools. With Ollama installed:</p>
        <CodeLine copyAs="the command">ollama pull qwen3</CodeLine>
      </Way>
      <Way title="Hosted, with an API key" buttons={buttons(false)}>
        <p>
          Enter a key here, or start Staple with the provider's usual variable set, such as{" "}
          <Code>OPENAI_API_KEY</Code> or <Code>ANTHROPIC_API_KEY</Code>.
        </p>
      </Way>
      {adding && <ProviderDialog from={adding} onClose={() => setAdding(null)} />}
    </div>
  );
}

function Way(props: { title: string; buttons: ReactNode; children: ReactNode }) {
  return (
    <section aria-label={props.title} className="rounded-lg border border-line p-4">
      <h3 className="font-semibold">{props.title}</h3>
      <div className="mt-1 flex flex-col items-start gap-2 text-muted">{props.children}</div>
      <div className="mt-3 flex flex-wrap gap-2">{props.buttons}</div>
    </section>
  );
}
