// The agents that the user has picked to call as, for as long as the tab lives.

import { useKeptObject } from "../kept/useKept";

/**
 * Each feature has its own picks, so that a pick made in the Playground is never lent to a model.
 */
type Feature = "playground" | "chat" | "probe";

/** Maps an MCP's id to an agent's id. An MCP that is absent uses its own credentials. */
type Picks = Record<string, string>;

export function usePicks(feature: Feature) {
  return useKeptObject<Picks>({ place: "sessionStorage", key: `staple.callers ${feature}` });
}

/** The agent picked for one MCP, or undefined for the MCP's own credentials. */
export function usePick(feature: Feature, mcpId: string) {
  const [picks, keep] = usePicks(feature);
  const { [mcpId]: caller, ...others } = picks ?? {};
  function pick(next: string | undefined): void {
    keep(next === undefined ? others : { ...others, [mcpId]: next });
  }
  return [caller, pick] as const;
}
