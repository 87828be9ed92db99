// The fields that say where a server is: a URL, or a command with its folder.

import type { Server, ServerChanges } from "../api/model";
import { TextBox } from "../controls/Labelled";

export interface Target {
  kind: Server["kind"];
  url: string;
  command: string;
  folder: string;
}

export const NO_TARGET: Target = { kind: "url", url: "", command: "", folder: "" };

export const KINDS = [
  { value: "url", name: "URL" },
  { value: "command", name: "Command" },
] as const;

/** Blank fields are left out, which keeps what a server already has. */
export function changesOf({ kind, url, command, folder }: Target): ServerChanges {
  const given = (text: string) => text.trim() || undefined;
  return kind === "url" ? { url: given(url) } : { command: given(command), folder: given(folder) };
}

interface Props {
  target: Target;
  /** The server being edited. Its target is known only redacted, so no field starts with it. */
  current?: Server;
  onChange: (target: Target) => void;
}

export function TargetFields({ target, current, onChange }: Props) {
  const kept = current?.kind === target.kind ? current : undefined;
  const keeping = kept && "Leave it blank to keep the current one.";
  return target.kind === "url" ? (
    <TextBox
      label="Server URL"
      // Only as a dialog opens: later the user may be moving through the kinds by keyboard.
      autoFocus={target === NO_TARGET}
      hint={keeping ?? "A port alone will do: Staple finds the MCP path."}
      placeholder={kept?.target ?? "localhost:3000/mcp"}
      required={!kept}
      mono
      value={target.url}
      onChange={(url) => onChange({ ...target, url })}
    />
  ) : (
    <>
      <TextBox
        label="Command line"
        hint={keeping ?? "Quote as in a shell. None runs it, so pipes and $NAME do not work."}
        placeholder={kept?.target ?? "node server.js"}
        required={!kept}
        mono
        value={target.command}
        onChange={(command) => onChange({ ...target, command })}
      />
      <TextBox
        label="Folder"
        placeholder={kept?.folder ?? "The one Staple was started in"}
        mono
        value={target.folder}
        onChange={(folder) => onChange({ ...target, folder })}
      />
    </>
  );
}
