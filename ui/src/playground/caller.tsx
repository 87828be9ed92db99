// Whose credentials the Playground calls with: the picker, and a hint that points to it.

import { CallerPicker } from "../callers/CallerPicker";
import { usePick } from "../callers/picks";
import { useAgentCallers } from "../callers/queries";

const PICKER_ID = "playground-caller";

/** The id of the picked agent, or undefined for the MCP's own credentials. */
export function useCaller(mcpId: string): string | undefined {
  return usePick("playground", mcpId)[0];
}

export function CallerBar({ mcpId }: { mcpId: string }) {
  const [caller, pick] = usePick("playground", mcpId);
  return (
    <CallerPicker
      id={PICKER_ID}
      mcpId={mcpId}
      value={caller}
      onChange={pick}
      className="shrink-0 border-b border-line bg-panel px-3 py-1.5 md:px-4"
    />
  );
}

/** A hint that is drawn beside the offer to sign in. */
export function CallerHint({ mcpId }: { mcpId: string }) {
  const caller = useCaller(mcpId);
  const agents = useAgentCallers(mcpId);
  if (caller === undefined && !agents?.length) {
    return null;
  }
  return (
    <p className="text-muted">
      {caller === undefined
        ? "Or use the credentials of an agent that has connected: pick it under "
        : "Signing in sets this MCP's own credentials. You are calling as an agent, picked under "}
      <button
        type="button"
        className="link"
        onClick={() => document.getElementById(PICKER_ID)?.focus()}
      >
        Call as
      </button>
      .
    </p>
  );
}
