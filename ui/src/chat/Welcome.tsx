// What a new chat shows until its first message: which tools the model will have.

import { Placeholder } from "../controls/Placeholder";
import { formatCount } from "../format/quantities";
import { countEnabled } from "./tools/offers";
import { useOffers } from "./tools/useOffers";

export function Welcome() {
  const enabled = countEnabled(useOffers().data ?? []);
  return (
    <div className="flex min-h-0 flex-1 overflow-y-auto">
      <Placeholder icon="chat" tone="accent" title="See how a model uses your tools">
        <p>
          {enabled === 0
            ? "No tool is enabled yet. Choose some with the plug button below."
            : `The model can call ${formatCount(enabled, "tool")}.`}{" "}
          Each call is recorded in Activity, where you can replay it.
        </p>
      </Placeholder>
    </div>
  );
}
