// Where the next message is written. Its text is kept until Staple has taken it.

import { type ReactNode, useEffect, useId, useRef } from "react";
import { Button } from "../../controls/Button";
import type { Slot } from "../../kept/store";
import { useKeptText, useUserStore } from "../../kept/useKept";
import { MESSAGE_FRAME, MessageBox } from "./MessageBox";

/** While "blocked", a message can be written but not sent. */
export type ComposerState = "ready" | "blocked" | "waiting" | "running";

interface Props {
  conversation: string | null;
  state: ComposerState;
  onSend: (text: string) => Promise<unknown>;
  onStop: () => void;
  /** The controls beside the Send button. */
  children: ReactNode;
}

export function Composer({ conversation, state, onSend, onStop, children }: Props) {
  const form = useId();
  const box = useRef<HTMLTextAreaElement>(null);
  const key = conversation ?? "new";
  // Each conversation keeps its own draft, so that a visit to another page loses nothing.
  const slot: Slot = { place: "sessionStorage", key: `staple.chat.draft ${key}` };
  const store = useUserStore();
  const [text = "", keep] = useKeptText(slot);
  const write = (next: string) => keep(next || undefined);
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
    // The caller of `onSend` shows any error. Text typed during the send starts the next message.
    onSend(text).then(
      () => write(store.read(slot)?.replace(text, "") ?? ""),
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
