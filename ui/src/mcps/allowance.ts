// Works out and describes which tools an MCP's whitelist and exclusions allow.

import type { Mcp } from "../api/model";
import { formatCount, formatNumber } from "../format/quantities";

export type ToolFilter = Pick<Mcp, "tools_filter" | "tools_excluded">;

/** Why a tool is blocked, or null if it is allowed. An exclusion outranks the whitelist. */
export function blockOf({ tools_filter, tools_excluded }: ToolFilter, tool: string) {
  if (tools_excluded?.includes(tool)) {
    return "Excluded";
  }
  return tools_filter === null || tools_filter.includes(tool) ? null : "Not whitelisted";
}

export function allowsAll({ tools_filter, tools_excluded = [] }: ToolFilter): boolean {
  return tools_filter === null && tools_excluded.length === 0;
}

export function blocksAll(filter: ToolFilter): boolean {
  return countWhitelisted(filter) === 0;
}

export function describeAllowance(mcp: ToolFilter & Pick<Mcp, "tools">): string {
  const { tools, tools_excluded = [] } = mcp;
  const allowed = countWhitelisted(mcp);
  if (allowsAll(mcp)) {
    return tools === null ? "Tools not fetched" : `${formatCount(tools, "tool")}, no filter`;
  }
  // Either list may name tools that the server no longer lists.
  if (allowed === null) {
    const excluded = `${formatNumber(tools_excluded.length)} excluded`;
    return tools === null
      ? `Tools not fetched, ${excluded}`
      : `${formatCount(tools, "tool")}, ${excluded}`;
  }
  if (allowed === 0) {
    return "All tools blocked";
  }
  return tools === null || tools < allowed
    ? `${formatCount(allowed, "tool")} allowed`
    : `${formatNumber(allowed)} of ${formatCount(tools, "tool")} allowed`;
}

/** The whitelisted tools that are not excluded, or null without a whitelist. */
function countWhitelisted({ tools_filter, tools_excluded }: ToolFilter): number | null {
  const excluded = new Set(tools_excluded);
  return tools_filter === null ? null : tools_filter.filter((name) => !excluded.has(name)).length;
}
