// Words what an instance's tool filter lets through.

import type { Mcp } from "../api/model";
import { formatCount, formatNumber } from "../format/quantities";

export function describeAllowance({ tools, tools_filter }: Pick<Mcp, "tools" | "tools_filter">) {
  if (tools_filter === null) {
    return tools === null ? "Tools not fetched" : `${formatCount(tools, "tool")}, no filter`;
  }
  if (tools_filter.length === 0) {
    return "All tools blocked";
  }
  // A filter may name tools that the server no longer lists.
  return tools === null || tools < tools_filter.length
    ? `${formatCount(tools_filter.length, "tool")} allowed`
    : `${formatNumber(tools_filter.length)} of ${formatCount(tools, "tool")} allowed`;
}
