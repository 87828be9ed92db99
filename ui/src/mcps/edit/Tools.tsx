// Fetches an MCP's tools, and sets which of them any caller may use.

import { useMemo } from "react";
import { ApiError } from "../../api/failure";
import { Button } from "../../controls/Button";
import { Problem } from "../../controls/Problem";
import { RadioCards } from "../../controls/RadioCards";
import { Section } from "../../controls/Section";
import { formatCount } from "../../format/quantities";
import { CalendarTime } from "../../format/Time";
import { useFetchTools, useLatestFetch } from "../changes";
import { useToolNames } from "../queries";
import { RowsLink } from "../RowsLink";
import { useRefusal } from "../useRefusal";
import { choicesOf } from "./choices";
import type { Editing } from "./draft";
import { Whitelist } from "./Whitelist";

const FILTERING = [
  {
    value: false,
    name: "No filter",
    meaning: "Every tool that is not excluded, also those that the server adds later",
  },
  { value: true, name: "Whitelist", meaning: "Only the ticked tools; with none ticked, no tool" },
];

export function Tools(editing: Editing) {
  const { mcp, draft, edit } = editing;
  const { tools_filter: filter, tools_excluded: excluded = [] } = { ...mcp, ...draft };
  const { data: listed, error } = useToolNames(mcp);
  const choices = useMemo(
    () => choicesOf(listed ?? [], [...(mcp.tools_filter ?? []), ...(mcp.tools_excluded ?? [])]),
    [listed, mcp.tools_filter, mcp.tools_excluded],
  );
  const setFilter = (tools_filter: string[] | null) => edit({ tools_filter });
  return (
    <Section
      title="Tools"
      purpose="The filter applies to every caller. Agents are not shown the other tools, and calls to them are refused."
    >
      <Fetch {...editing} />
      {error && <Problem>{error.message}</Problem>}
      <RadioCards
        label="Filter"
        cards={FILTERING}
        value={filter !== null}
        onChange={(filters) =>
          setFilter(filters ? (mcp.tools_filter ?? choices.map(({ name }) => name)) : null)
        }
      />
      {choices.length > 0 && (
        <Whitelist
          choices={choices}
          filter={filter}
          excluded={excluded}
          onChange={setFilter}
          onExclude={(tools_excluded) => edit({ tools_excluded })}
        />
      )}
      {excluded.length > 0 && (
        <p role="status" className="text-muted wrap-anywhere">
          Excluded, and never allowed whatever is chosen above:{" "}
          <code className="text-xs text-ink">{excluded.join(", ")}</code>
        </p>
      )}
      {filter?.length === 0 && (
        <p role="status" className="rounded-md bg-warn-wash px-3 py-2 text-warn">
          The whitelist is empty, so every tool is blocked. To allow them all, choose No filter.
        </p>
      )}
    </Section>
  );
}

function Fetch({ mcp, draft, save }: Editing) {
  const fetchTools = useFetchTools();
  const latest = useLatestFetch(mcp.id);
  const fetching = latest?.status === "pending";
  const wantsSignIn = latest?.error instanceof ApiError && latest.error.code === "sign_in_needed";
  const refusal = useRefusal(mcp, wantsSignIn ? latest.error : null);
  return (
    <>
      <div className="flex flex-wrap items-center gap-x-3 gap-y-1">
        <Button
          icon={fetching ? "spinner" : "replay"}
          aria-disabled={fetching}
          onClick={async () => (await save()) && fetchTools.mutate({ id: mcp.id })}
        >
          Fetch tools
        </Button>
        <p role="status" className="text-muted">
          {fetching ? (
            "Asking the server…"
          ) : mcp.tools === null || mcp.tools_refreshed_at === null ? (
            "Not fetched yet."
          ) : (
            <>
              {formatCount(mcp.tools, "tool")}, as of <CalendarTime time={mcp.tools_refreshed_at} />
            </>
          )}
        </p>
      </div>
      {latest?.error && !refusal.isOver && (
        <Problem>
          {latest.error.message} <RowsLink mcp={mcp} />
        </Problem>
      )}
      {wantsSignIn && (draft.auth ?? mcp.auth) === "none" && (
        <p className="text-muted">Choose OAuth or Headers under Credentials, above.</p>
      )}
    </>
  );
}
