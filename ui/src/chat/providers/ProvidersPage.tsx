// The page at /ui/chat/providers: where the chat's models come from.

import { Link } from "wouter";
import { Loaded } from "../../controls/Loaded";
import { Page } from "../../shell/Page";
import { useIsRelay, useManages } from "../../sign-in/me";
import { CHAT } from "../address";
import { Presets } from "./Presets";
import { ProviderRow } from "./ProviderRow";
import { useProviders } from "./queries";

export function ProvidersPage() {
  const isRelay = useIsRelay();
  const manages = useManages();
  return (
    <Page title="Providers">
      <Loaded what="the providers" reading={useProviders()}>
        {({ providers, presets }) => (
          <div className="mx-auto flex w-full max-w-3xl flex-col gap-3 px-3 py-6 md:px-6">
            <div className="flex items-baseline justify-between">
              <h2 className="text-base font-semibold">
                {isRelay ? "This relay's providers" : "Your providers"}
              </h2>
              <Link href={CHAT} className="link">
                Back to the chat
              </Link>
            </div>
            {providers.length === 0 ? (
              <p className="text-muted">
                {manages
                  ? "You have no providers yet. Add one below, and the chat can begin."
                  : "There are no providers yet. Only an administrator can add one."}
              </p>
            ) : (
              <ul
                aria-label="Providers"
                className="divide-y divide-line rounded-lg border border-line"
              >
                {providers.map((provider) => (
                  <ProviderRow key={provider.id} provider={provider} />
                ))}
              </ul>
            )}
            {manages && (
              <>
                <h2 className="mt-5 text-base font-semibold">Add a provider</h2>
                <Presets presets={presets} />
              </>
            )}
          </div>
        )}
      </Loaded>
    </Page>
  );
}
