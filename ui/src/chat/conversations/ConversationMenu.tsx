// What can be done to a conversation as a whole: rename, export and delete.

import { useMutation } from "@tanstack/react-query";
import { useState } from "react";
import { navigate } from "wouter/use-browser-location";
import type { ConversationHeading } from "../../api/model";
import { ActionMenu } from "../../controls/ActionMenu";
import { FormDialog } from "../../controls/FormDialog";
import { TextBox } from "../../controls/Labelled";
import { RadioCards } from "../../controls/RadioCards";
import { CHAT } from "../address";
import { download, useDelete, useRename } from "./queries";

const DIALOGS = { Rename, Export, Delete };

const FORMATS = [
  { value: "markdown", name: "Markdown", meaning: "To read or share." },
  { value: "json", name: "JSON", meaning: "Every message, tool call and setting." },
] as const;

export const titleOf = ({ title }: ConversationHeading) => title || "New chat";

interface Props {
  conversation: ConversationHeading;
  /** This conversation is the one that the page shows. */
  isOpen: boolean;
}

export function ConversationMenu(props: Props) {
  const [chosen, choose] = useState<keyof typeof DIALOGS | null>(null);
  const Chosen = chosen && DIALOGS[chosen];
  return (
    <>
      <ActionMenu
        label={`Actions for ${titleOf(props.conversation)}`}
        actions={(["Rename", "Export", "Delete"] as const).map((name) => ({
          name,
          dangerous: name === "Delete",
          run: () => choose(name),
        }))}
      />
      {Chosen && <Chosen {...props} onClose={() => choose(null)} />}
    </>
  );
}

type DialogProps = Props & { onClose: () => void };

function Rename({ conversation, onClose }: DialogProps) {
  const [title, setTitle] = useState(conversation.title);
  const renaming = useRename(conversation.id);
  return (
    <FormDialog
      title="Rename the conversation"
      action="Rename"
      status={renaming}
      onSubmit={() => renaming.mutate(title, { onSuccess: onClose })}
      onClose={onClose}
    >
      <TextBox
        label="Title"
        required
        value={title}
        onChange={setTitle}
        onFocus={(event) => event.target.select()}
      />
    </FormDialog>
  );
}

function Export({ conversation, onClose }: DialogProps) {
  const [format, setFormat] = useState<"markdown" | "json">("markdown");
  const saving = useMutation({
    mutationFn: () => download(conversation.id, format),
    onSuccess: onClose,
  });
  return (
    <FormDialog
      title="Export the conversation"
      action="Export"
      status={saving}
      onSubmit={saving.mutate}
      onClose={onClose}
    >
      <RadioCards label="Format" cards={FORMATS} value={format} onChange={setFormat} />
      <p className="text-muted">
        The secrets that Staple recognises are redacted. Read the file before you share it.
      </p>
    </FormDialog>
  );
}

function Delete({ conversation, isOpen, onClose }: DialogProps) {
  const deletion = useDelete(conversation.id, () => isOpen && navigate(CHAT, { replace: true }));
  return (
    <FormDialog
      title={`Delete “${titleOf(conversation)}”?`}
      action="Delete"
      dangerous
      status={deletion}
      onSubmit={deletion.mutate}
      onClose={onClose}
    >
      <p className="text-muted">
        Its messages will be gone for good. Its tool calls stay in Activity.
      </p>
    </FormDialog>
  );
}
