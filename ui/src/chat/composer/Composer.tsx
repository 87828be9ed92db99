// Where the next message is written. Its text is kept until Staple has taken it.

import { type ReactNode, useEffect, useId, useRef } from "react";
import { Button } from "../../controls/Button";
import { Remembered, useRemembered } from "../remembered";
import { MESSAGE_FRAME, MessageBox } from "./MessageBox";

/** By conversation, so that a look at the timeline or at another chat loses nothing. */
const drafts = new Remembered<Record<string, string | undefined>>(
  "sessionStorage",
  "staple.chat.drafts",
  {},
);

interface Props {
  conversation: string | null;
  state: "ready" | "waiting" | "running";
  onSend: (text: string) => Promise<unknown>;
  onStop: () => void;
  /** The controls beside the Send button. */
  children: ReactNode;
}

export function Composer({ conversation, state, onSend, onStop, children }: Props) {
  const form = useId();
  const box = useRef<HTMLTextAreaElement>(null);
  const key = conversation ?? "new";
  const text = useRemembered(drafts)[key] ?? "";
  const write = (next: string) => drafts.set({ ...drafts.get(), [key]: next || undefined });
  const canSend = state === "ready" && text.trim() !== "";

  // biome-ignore lint/correctness/useExhaustiveDependencies: each conversation opens ready to type in.
  useEffect(() => {
    // On a touch screen the keyboard would cover the conversation.
    if (!matchMedia("(pointer: coarse)").matches) {
      box.current?.focus();
    }
  }, [key]);

  function send() {
    box.current?.focus();
    // A refusal is shown by whoever sends. What was typed meanwhile begins the next message.
    onSend(text).then(
      () => write(drafts.get()[key]?.replace(text, "") ?? ""),
      () => {},
    );
  }

  function stop() {
    box.current?.focus();
    onStop();
  }

  return (
    <div className={MESSAGE_FRAME}>
      {/* The controls stay outside the form, since their popovers and dialogs have forms too. */}
      <form
        id={form}
        onSubmit={(event) => {
          event.preventDefault();
          if (canSend) {
            send();
          }
        }}
      >
        <MessageBox
          ref={box}
          aria-label="Message"
          placeholder="Write a message"
          value={text}
          onChange={write}
        />
      </form>
      <div className="flex items-center gap-0.5 p-2">
        {children}
        <span className="ml-auto flex pl-1">
          {state === "running" ? (
            <Button key="stop" icon="stop" onClick={stop}>
              Stop
            </Button>
          ) : (
            <Button
              type="submit"
              form={form}
              weight="primary"
              icon={state === "waiting" ? "spinner" : "up"}
              aria-disabled={!canSend}
            >
              Send
            </Button>
          )}
        </span>
      </div>
    </div>
  );
}
