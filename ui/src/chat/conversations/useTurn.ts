// Begins a turn with the settings and the tools of the moment, and opens its conversation.

import { useMutation, useQueryClient } from "@tanstack/react-query";
import { useCallback, useRef } from "react";
import { navigate } from "wouter/use-browser-location";
import type { ChatSettings, Conversation, TurnRequest } from "../../api/model";
import { usePicks } from "../../callers/picks";
import { addressOfConversation } from "../address";
import { useSelection } from "../tools/selection";
import { CONVERSATIONS_KEY } from "./queries";
import { beginTurn } from "./requests";

/** The user's message. Without one, the model is asked to answer again. */
export type Said = Pick<TurnRequest, "text" | "replace">;

export function useTurn(
  id: string | null,
  settings: ChatSettings,
  onBegun: (conversation: Conversation) => void,
) {
  const queries = useQueryClient();
  const { selection } = useSelection();
  const [callers] = usePicks("chat");
  const { mutateAsync, isPending, error, context } = useMutation({
    async mutationFn(said: Said) {
      if (!settings.model) {
        throw new Error("Choose a model first, under the message box.");
      }
      return beginTurn(id, { ...said, settings, tools: selection, callers });
    },
    onMutate: () => ({ id, address: location.href }),
    onSuccess(begun, _, from) {
      void queries.invalidateQueries({ queryKey: CONVERSATIONS_KEY });
      // The user may have gone elsewhere meanwhile.
      if (from?.address === location.href) {
        onBegun(begun);
        navigate(addressOfConversation(begun.id), { replace: id !== null });
      }
    },
  });

  // Retry and Resend stay on the page until the turn has begun, and must not begin a second.
  const underWay = useRef<Promise<unknown>>(undefined);
  const begin = useCallback(
    (said: Said) => {
      underWay.current ??= mutateAsync(said).finally(() => {
        underWay.current = undefined;
      });
      return underWay.current;
    },
    [mutateAsync],
  );

  return { begin, isPending, error: context?.id === id ? error : null };
}
