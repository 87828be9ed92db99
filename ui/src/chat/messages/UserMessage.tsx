// What the user wrote, which can be edited and sent again in place of all that followed it.

import { memo, useState } from "react";
import type { ChatMessage } from "../../api/model";
import { LongText } from "../../content/LongText";
import { Button } from "../../controls/Button";
import { CopyButton } from "../../controls/CopyButton";
import { DiscardDialog } from "../../controls/DiscardDialog";
import { useKeptText } from "../../kept/useKept";
import { MESSAGE_FRAME, MessageBox } from "../composer/MessageBox";
import type { Resend } from "./Transcript";

interface Props {
  conversation: string;
  message: ChatMessage;
  /** Absent while a turn runs, or the conversation has no provider. */
  onResend: Resend | undefined;
}

export const UserMessage = memo(function UserMessage({ conversation, message, onResend }: Props) {
  const [edited, setEdited] = useKeptText({
    place: "sessionStorage",
    key: `staple.chat.edit ${conversation} ${message.id}`,
  });
  const [asking, setAsking] = useState(false);

  function close(): void {
    setAsking(false);
    setEdited(undefined);
  }

  if (edited !== undefined && onResend) {
    return (
      <form
        aria-label="Edit the message"
        className={MESSAGE_FRAME}
        onSubmit={(event) => {
          event.preventDefault();
          // A refusal is shown above the composer, and the edit stays open.
          onResend({ text: edited, replace: message.id }).then(close, () => {});
        }}
      >
        <MessageBox
          aria-label="Edited message"
          autoFocus
          required
          value={edited}
          onFocus={({ target }) => target.setSelectionRange(edited.length, edited.length)}
          onChange={setEdited}
          onEscape={edited === message.text ? close : () => setAsking(true)}
        />
        <div className="flex items-center gap-2 p-2 pl-3.5">
          <p className="mr-auto text-xs text-muted">Everything after it will be replaced.</p>
          <Button onClick={close}>Cancel</Button>
          <Button type="submit" weight="primary">
            Resend
          </Button>
        </div>
        {asking && <DiscardDialog onDiscard={close} onKeep={() => setAsking(false)} />}
      </form>
    );
  }
  return (
    <article aria-label="You" className="group flex items-end justify-end gap-1 not-first:mt-3">
      <div className="mb-2 flex shrink-0 pointer-fine:opacity-0 pointer-fine:group-hover:opacity-100 pointer-fine:focus-within:opacity-100">
        <CopyButton what="your message" text={message.text} />
        {onResend && (
          <Button
            weight="quiet"
            icon="pencil"
            aria-label="Edit"
            title="Edit and resend"
            onClick={() => setEdited(message.text)}
          />
        )}
      </div>
      <div dir="auto" className="min-w-0 rounded-2xl bg-accent-wash px-3.5 py-2 text-prose">
        <LongText text={message.text} />
      </div>
    </article>
  );
});
