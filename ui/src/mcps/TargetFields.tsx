// The fields that say where a server is: a URL, or a command with its folder.

import type { Server, ServerChanges } from "../api/model";
import { TextBox } from "../controls/Labelled";
import { useIsRelay } from "../sign-in/me";

export interface Target {
  kind: (typeof KINDS)[number]["value"];
  url: string;
  command: string;
  folder: string;
}

export const NO_TARGET: Target = { kind: "url", url: "", command: "", folder: "" };

const KINDS = [
  { value: "url", name: "URL" },
  { value: "command", name: "Command" },
] as const;

/** The kinds of server that can be added. A relay runs no command, and so offers only a URL. */
export function useKinds() {
  const isRelay = useIsRelay();
  return KINDS.filter(({ value }) => !isRelay || value !== "command");
}

/** Blank fields are left out, which keeps the server's present values. */
export function changesOf({ kind, url, command, folder }: Target): ServerChanges {
  const given = (text: string) => text.trim() || undefined;
  return kind === "url" ? { url: given(url) } : { command: given(command), folder: given(folder) };
}

const ON_A_LAPTOP = {
  hint: "A port alone will do: Staple finds the MCP path.",
  example: "localhost:3000/mcp",
};
const ON_A_RELAY = {
  hint: "The relay connects to this URL, and lists it in the catalog for every user.",
  example: "https://mcp.example.com/mcp",
};

interface Props {
  target: Target;
  /** The server being edited. Its URL or command is redacted, so no field starts with it. */
  current?: Server;
  onChange: (target: Target) => void;
}

export function TargetFields({ target, current, onChange }: Props) {
  const advice = useIsRelay() ? ON_A_RELAY : ON_A_LAPTOP;
  const kept = current?.kind === target.kind ? current : undefined;
  const keeping = kept && "Leave it blank to keep the current one.";
  return target.kind === "url" ? (
    <TextBox
      label="Server URL"
      // Focus only as the dialog opens: later the user may be moving through the kinds by keyboard.
      autoFocus={target === NO_TARGET}
      hint={keeping ?? advice.hint}
      placeholder={kept?.target ?? advice.example}
      required={!kept}
      mono
      value={target.url}
      onChange={(url) => onChange({ ...target, url })}
    />
  ) : (
    <>
      <TextBox
        label="Command line"
        hint={
          keeping ??
          "Quote as in a shell. No shell runs the command, so pipes and $NAME do not work."
        }
        placeholder={kept?.target ?? "node server.js"}
        required={!kept}
        mono
        value={target.command}
        onChange={(command) => onChange({ ...target, command })}
      />
      <TextBox
        label="Folder"
        placeholder={kept?.folder ?? "The folder Staple was started in"}
        mono
        value={target.folder}
        onChange={(folder) => onChange({ ...target, folder })}
      />
    </>
  );
}
