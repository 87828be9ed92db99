// Stands in for the chat until there is a model to talk to.

import type { Preset } from "../../api/model";
import { Placeholder } from "../../controls/Placeholder";
import { useManages } from "../../sign-in/me";
import { Presets } from "./Presets";

export function NoProvider({ presets }: { presets: Preset[] }) {
  if (!useManages()) {
    return (
      <Placeholder icon="chat" tone="accent" title="The chat needs a model">
        <p>Ask one of this relay's administrators to add a provider.</p>
      </Placeholder>
    );
  }
  return (
    <div className="flex flex-1 overflow-y-auto">
      <div className="m-auto w-full max-w-3xl px-3 pb-10 md:px-6">
        <Placeholder icon="chat" tone="accent" title="The chat needs a model">
          <p>Add a provider, and watch its models use your servers' tools.</p>
        </Placeholder>
        <Presets presets={presets} />
      </div>
    </div>
  );
}
