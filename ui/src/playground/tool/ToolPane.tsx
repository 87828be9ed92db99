// A tool: its parameters as a form or as JSON, and Execute.

import { useMemo, useState } from "react";
import type { Mcp } from "../../api/model";
import { Button } from "../../controls/Button";
import { Checkbox } from "../../controls/Checkbox";
import { Toggles } from "../../controls/Toggles";
import { MODES, type Mode, SchemaForm } from "../../form/SchemaForm";
import { defaultsOf } from "../../form/schema/hints";
import { shapeOf } from "../../form/schema/shape";
import { formatCount } from "../../format/quantities";
import { Json } from "../../payload/json/value";
import { useLatestCall } from "../call/calls";
import { type PaneProps, Stage } from "../call/Stage";
import { Caution, Heading } from "../Heading";
import { useKept } from "../kept";
import { useWarnings } from "./queries";
import { SavedCalls } from "./SavedCalls";

const USUAL_TIMEOUT_SECONDS = 60;

/** What the user chose for all tools alike. */
export interface Habits {
  mode: Mode;
  /** As it was typed. */
  timeoutSeconds: string;
}

export const isWhitelisted = ({ tools_filter }: Mcp, tool: string): boolean =>
  tools_filter?.includes(tool) ?? true;

interface Props extends PaneProps {
  habits: Habits;
  onHabits: (habits: Habits) => void;
}

export function ToolPane({ habits, onHabits, ...pane }: Props) {
  const { mcp, selection, entry } = pane;
  const call = useLatestCall(pane);
  const tool = selection.name;
  const schema = entry?.definition.get("inputSchema");
  const shape = useMemo(() => shapeOf(schema), [schema]);
  const [kept, setKept] = useKept(mcp.id, selection);
  // A server fills in its own defaults, except where it insists on being sent them.
  const params = kept ?? defaultsOf(shape, ({ required }) => required);
  // Values from elsewhere start the fields afresh, without what was half typed in them.
  const [loads, setLoads] = useState(0);
  const [asTask, setAsTask] = useState(false);
  const taskSupport = entry?.definition.get("execution")?.get("taskSupport")?.string;

  // A field that has yet to be filled in is no fault until the call is made without it.
  const value = useMemo(() => Json.read(params), [params]);
  const warnings = useWarnings(mcp, tool, params).filter(
    ({ steps }) =>
      call ||
      (params !== "{}" &&
        steps.reduce((at, step) => at?.get(step) ?? at?.items[Number(step)], value)),
  );

  function load(text: string | undefined) {
    setKept(text && Json.read(text)?.compact);
    setLoads(loads + 1);
  }

  const seconds = Number(habits.timeoutSeconds);
  const timeoutMs = seconds > 0 ? Math.ceil(seconds * 1000) : undefined;
  const options = (
    <>
      {taskSupport === "optional" && (
        <span className="flex">
          <Checkbox checked={asTask} onChange={setAsTask}>
            Run as a task
          </Checkbox>
        </span>
      )}
      {warnings.length > 0 && (
        <p className="text-xs text-warn">
          {formatCount(warnings.length, "warning")} from the schema. You can execute anyway.
        </p>
      )}
      <label
        title="How long the server may stay silent. Progress starts it again."
        className="ml-auto flex items-center gap-1.5 text-xs text-muted"
      >
        Timeout in seconds
        <input
          type="number"
          min={0.001}
          max={86_400}
          step="any"
          placeholder={String(USUAL_TIMEOUT_SECONDS)}
          value={habits.timeoutSeconds}
          onChange={({ target }) => onHabits({ ...habits, timeoutSeconds: target.value })}
          className="field w-16 text-ink"
        />
      </label>
    </>
  );

  return (
    <Stage
      {...pane}
      action="Execute"
      request={{ tool, params, timeoutMs, task: asTask || undefined }}
      options={options}
    >
      <Heading {...pane} />
      {!isWhitelisted(mcp, tool) && (
        <Caution>This tool is not whitelisted. Execution may be rejected by the server.</Caution>
      )}
      {!entry && <Caution>This tool is not in the list now. Its values are kept.</Caution>}
      <div className="flex flex-wrap items-center gap-2">
        <Toggles
          label="Mode of the parameters"
          names={MODES}
          value={habits.mode}
          onChange={(mode) => onHabits({ ...habits, mode })}
        />
        <Button weight="quiet" icon="replay" onClick={() => load(undefined)}>
          Reset
        </Button>
        <SavedCalls mcpId={mcp.id} tool={tool} params={params} onLoad={load} />
      </div>
      <SchemaForm
        key={loads}
        shape={shape}
        mode={habits.mode}
        text={params}
        onChange={setKept}
        warnings={warnings}
      >
        <p className="text-muted">This tool names no parameters. JSON mode can send some anyway.</p>
      </SchemaForm>
    </Stage>
  );
}
