// The agents that the user has picked to call as, for as long as the tab lives.

import { useKeptObject } from "../kept/useKept";

/** Each has its own picks, so that a pick made by hand is never lent to a model. */
type Feature = "playground" | "chat" | "probe";

/** By the id of an instance, the id of an agent. Any other instance uses its own credentials. */
type Picks = Record<string, string>;

export function usePicks(feature: Feature) {
  return useKeptObject<Picks>({ place: "sessionStorage", key: `staple.callers ${feature}` });
}

/** The agent picked for one instance, or undefined for the instance's own credentials. */
export function usePick(feature: Feature, mcpId: string) {
  const [picks, keep] = usePicks(feature);
  const { [mcpId]: caller, ...others } = picks ?? {};
  function pick(next: string | undefined): void {
    keep(next === undefined ? others : { ...others, [mcpId]: next });
  }
  return [caller, pick] as const;
}
