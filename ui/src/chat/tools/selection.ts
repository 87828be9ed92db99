// The tools that the user has enabled, by MCP, for every chat of this tab.

import { useKeptObject } from "../../kept/useKept";

type Selection = Record<string, string[]>;

export function useSelection() {
  const [kept, keep] = useKeptObject<Selection>({
    place: "sessionStorage",
    key: "staple.chat.tools",
  });
  const selection = kept ?? {};
  const select = (mcpId: string, tools: string[]): void => keep({ ...selection, [mcpId]: tools });
  return { selection, select };
}
