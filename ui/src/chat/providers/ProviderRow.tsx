// One provider: where it is, where its key comes from, and whether it answers.

import { useState } from "react";
import type { Provider } from "../../api/model";
import { ActionMenu } from "../../controls/ActionMenu";
import { Badge } from "../../controls/Badge";
import { Button } from "../../controls/Button";
import { Disclosure } from "../../controls/Disclosure";
import { FormDialog } from "../../controls/FormDialog";
import { Icon } from "../../controls/Icon";
import { Problem } from "../../controls/Problem";
import { ScrollArea } from "../../controls/ScrollArea";
import { formatCount } from "../../format/quantities";
import { useManages } from "../../sign-in/me";
import { APIS, ProviderDialog } from "./ProviderDialog";
import { useDeleteProvider, useModels } from "./queries";

export function ProviderRow({ provider }: { provider: Provider }) {
  const { id, name, api, base_url, key, key_variable, stored } = provider;
  const [dialog, setDialog] = useState<"edit" | "delete" | null>(null);
  const close = () => setDialog(null);
  const { data, error, isFetching, refetch } = useModels(id);
  const deletion = useDeleteProvider(id);
  const manages = useManages();
  const keySource = {
    stored: "Key stored",
    environment: `Key from ${key_variable}`,
    none: "No key",
  };
  return (
    <li aria-label={name} className="flex flex-col gap-2 p-3 md:pl-4">
      <div className="flex flex-wrap items-center gap-x-1 gap-y-2">
        <div className="flex min-w-0 grow basis-64 flex-col gap-1">
          <div className="flex items-center gap-2">
            <h3 className="truncate font-semibold">{name}</h3>
            <span role="status" className="flex">
              <Badge tone={isFetching ? "neutral" : error ? "bad" : "good"}>
                <Icon
                  name={isFetching ? "spinner" : error ? "cross" : "check"}
                  className="-mr-0.5 size-3"
                />
                {isFetching ? "Testing" : error ? "Failed" : "Connected"}
              </Badge>
            </span>
          </div>
          <p className="text-xs text-muted wrap-anywhere">
            <code>{base_url}</code> · {APIS.find(({ value }) => value === api)?.name} ·{" "}
            {keySource[key]}
          </p>
        </div>
        <Button onClick={() => refetch()}>Test connection</Button>
        {stored && manages && (
          <ActionMenu
            label={`Actions for ${name}`}
            actions={[
              { name: "Edit", run: () => setDialog("edit") },
              { name: "Delete", dangerous: true, run: () => setDialog("delete") },
            ]}
          />
        )}
      </div>
      {error ? <Problem>{error.message}</Problem> : data && <Models models={data.models} />}
      {dialog === "edit" && <ProviderDialog from={provider} onClose={close} />}
      {dialog === "delete" && (
        <FormDialog
          title={`Delete ${name}?`}
          action="Delete"
          dangerous
          status={deletion}
          onSubmit={deletion.mutate}
          onClose={close}
        >
          <p className="text-muted">
            The provider's stored key is deleted too. Its conversations stay, and can continue once
            another provider is chosen for them.
          </p>
        </FormDialog>
      )}
    </li>
  );
}

function Models({ models }: { models: string[] }) {
  if (models.length === 0) {
    return (
      <p className="text-muted">The provider answers, but lists no model. Download or load one.</p>
    );
  }
  return (
    <div className="overflow-hidden rounded-md bg-panel">
      <Disclosure summary={formatCount(models.length, "model")}>
        <ScrollArea label="Models" className="max-h-56 px-7 pb-2">
          <ul className="font-mono text-xs/5 wrap-anywhere">
            {models.map((model) => (
              <li key={model}>{model}</li>
            ))}
          </ul>
        </ScrollArea>
      </Disclosure>
    </div>
  );
}
