// Holds the open conversation, and follows its feed for as long as a turn runs.

import { useQueryClient } from "@tanstack/react-query";
import { useCallback, useEffect, useEffectEvent, useState } from "react";
import { ApiError, hasStatus, Unreachable } from "../../api/failure";
import type { ChatEvent, Conversation, ConversationHeading } from "../../api/model";
import type { Reading } from "../../api/reading";
import { apply } from "./events";
import { CONVERSATIONS_KEY } from "./queries";
import { feed } from "./requests";

const RECONNECT_MS = 1000;

interface Followed extends Reading<Conversation> {
  /** Takes the conversation in which a turn has just begun, and follows that turn. */
  adopt: (conversation: Conversation) => void;
}

/** `listed` is the conversation's entry in the list, which reveals a turn begun in another tab. */
export function useConversation(id: string | null, listed?: ConversationHeading): Followed {
  const queries = useQueryClient();
  const [held, setHeld] = useState<Conversation>();
  const [failure, setFailure] = useState<{ id: string; error: Error }>();
  const [connection, setConnection] = useState(0);
  const reconnect = useCallback(() => setConnection((count) => count + 1), []);
  const data = held?.id === id ? held : undefined;

  // biome-ignore lint/correctness/useExhaustiveDependencies: `connection` is there to start it again.
  useEffect(() => {
    if (id === null) {
      return;
    }
    const leaving = new AbortController();
    let timer: ReturnType<typeof setTimeout> | undefined;
    follow(id, leaving.signal, (event) => {
      setFailure(undefined);
      setHeld((conversation) => apply(conversation, event));
    }).then(
      () => queries.invalidateQueries({ queryKey: CONVERSATIONS_KEY }),
      (cause: unknown) => {
        if (!leaving.signal.aborted) {
          setFailure({ id, error: cause instanceof ApiError ? cause : new Unreachable(cause) });
          timer = hasStatus(cause, 404) ? undefined : setTimeout(reconnect, RECONNECT_MS);
        }
      },
    );
    return () => {
      leaving.abort();
      clearTimeout(timer);
    };
  }, [id, connection, queries, reconnect]);

  const catchUp = useEffectEvent(({ running, updated_at }: ConversationHeading) => {
    if (data && (data.running ? !running : running || updated_at !== data.updated_at)) {
      reconnect();
    }
  });
  useEffect(() => listed && catchUp(listed), [listed]);

  const adopt = useCallback(
    (conversation: Conversation) => {
      setHeld((before) => apply(before, { type: "snapshot", conversation }));
      reconnect();
    },
    [reconnect],
  );

  return { data, error: failure?.id === id ? failure.error : null, retry: reconnect, adopt };
}

/** Fails if the feed stops short of its end. */
async function follow(id: string, signal: AbortSignal, onEvent: (event: ChatEvent) => void) {
  for await (const event of feed(id, signal)) {
    signal.throwIfAborted();
    onEvent(event);
    if (event.type === "ended") {
      return;
    }
  }
  throw new Error("The feed was cut.");
}
