// The switch of a listed MCP or server, which takes effect as it is pressed.

import { Switch } from "../controls/Switch";

interface Props {
  of: { name: string; enabled: boolean };
  change: {
    isPending: boolean;
    variables: { enabled?: boolean | null } | undefined;
    mutate: (changes: { enabled: boolean }) => void;
  };
}

export function EnabledSwitch({ of, change }: Props) {
  const asked = change.isPending ? change.variables?.enabled : undefined;
  return (
    <Switch
      aria-label={`Enable ${of.name}`}
      on={asked ?? of.enabled}
      onChange={(enabled) => change.mutate({ enabled })}
    />
  );
}
