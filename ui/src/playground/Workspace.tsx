// One MCP in the Playground: the sidebar, and beside it whatever is selected there.

import { Link } from "wouter";
import type { Mcp } from "../api/model";
import { Loading, Placeholder } from "../controls/Placeholder";
import { useKeptObject } from "../kept/useKept";
import { addressOfView, keyOf, type List, listOf, type View } from "./address";

import { useListings } from "./listings";
import { PromptPane, ResourcePane, TemplatePane } from "./reading/panes";
import { Sidebar } from "./sidebar/Sidebar";
import { RecordedCall } from "./tool/RecordedCall";
import { type Habits, ToolPane } from "./tool/ToolPane";

const PANES = {
  tool: ToolPane,
  resource: ResourcePane,
  template: TemplatePane,
  prompt: PromptPane,
};

const USUAL_HABITS: Habits = { mode: "Form", timeoutSeconds: "" };

/** Give this component a new `key` for each MCP, so that its state starts afresh. */
export function Workspace({ mcp, view }: { mcp: Mcp; view: View & { list: List } }) {
  const { list, selection, attempt } = view;
  const listings = useListings(mcp, [list, listOf(selection)]);
  const [habits = USUAL_HABITS, setHabits] = useKeptObject<Habits>({
    place: "sessionStorage",
    key: `staple.playground.habits ${mcp.id}`,
  });

  function area() {
    if (!selection) {
      const noun = list.toLowerCase().slice(0, -1);
      const title = listings[list].entries?.length
        ? `Select a ${noun}`
        : `No ${noun} to select yet`;
      return (
        <Placeholder icon="play" title={title}>
          Calls go to the real server, and each becomes a row in Activity.
        </Placeholder>
      );
    }
    if (attempt) {
      return <RecordedCall mcpId={mcp.id} selection={selection} attempt={attempt} />;
    }
    const key = keyOf(selection);
    const { entries, error } = listings[listOf(selection)];
    const Pane = PANES[selection.kind];
    return entries || error ? (
      <Pane
        key={key}
        mcp={mcp}
        selection={selection}
        entry={entries?.find((entry) => keyOf(entry) === key)}
        habits={habits}
        onHabits={setHabits}
      />
    ) : (
      <Loading what={`Loading ${selection.name}`} />
    );
  }

  return (
    <div className="flex min-h-0 flex-1">
      <Sidebar mcp={mcp} list={list} listing={listings[list]} selection={selection} />
      <div
        className={`relative flex min-w-0 flex-1 scroll-pb-14 flex-col overflow-y-auto max-md:*:shrink-0 ${selection ? "" : "max-md:hidden"}`}
      >
        <Link
          href={addressOfView({ id: mcp.id, list })}
          className="link mx-3 mt-2 self-start md:hidden"
        >
          All {list.toLowerCase()}
        </Link>
        {area()}
      </div>
    </div>
  );
}
