// The settings of the next turn: a conversation keeps its own, and a new one takes the last chosen.

import { useCallback, useMemo } from "react";
import type { ChatSettings, Provider } from "../../api/model";
import { useKeptObject } from "../../kept/useKept";
import { useModels } from "../providers/queries";

const NOTHING_CHOSEN: ChatSettings = { provider: "", model: "" };

/**
 * `own` holds the settings of the conversation's last turn. The model is empty until one is chosen.
 */
export function useSettings(
  conversation: string | null,
  own: ChatSettings | null | undefined,
  providers: Provider[],
) {
  const [last, keepLast] = useKeptObject<ChatSettings>({
    place: "localStorage",
    key: "staple.chat.settings",
  });
  const [changed, keepChanged] = useKeptObject<ChatSettings>({
    place: "sessionStorage",
    key: `staple.chat.settings ${conversation}`,
  });
  const ofConversation = changed ?? own;
  const wanted = ofConversation ?? last ?? NOTHING_CHOSEN;

  const isListed = providers.some(({ id }) => id === wanted.provider);
  // A conversation's messages go to no other provider unless the user chooses one.
  const providerIsGone = Boolean(ofConversation) && !isListed;
  const provider = isListed || providerIsGone ? wanted.provider : providers[0]?.id;
  const chosen = isListed ? wanted.model : "";
  // Of several models, the first may be costly or not for chat at all, so the user must choose.
  const [only, another] =
    useModels(chosen || providerIsGone ? undefined : provider).data?.models ?? [];
  const model = chosen || (another === undefined && only) || "";

  const settings = useMemo(
    () => ({ ...wanted, provider: provider ?? "", model }),
    [wanted, provider, model],
  );
  const change = useCallback(
    (next: ChatSettings) => {
      keepLast(next);
      if (conversation !== null) {
        keepChanged(next);
      }
    },
    [conversation, keepLast, keepChanged],
  );
  return { settings, change, providerIsGone };
}
