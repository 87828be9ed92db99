// The settings of the next turn: a conversation keeps its own, and a new one takes the last chosen.

import { useCallback, useMemo, useState } from "react";
import type { ChatSettings, Provider } from "../../api/model";
import { useModels } from "../providers/queries";
import { Remembered, useRemembered } from "../remembered";

const lastChosen = new Remembered<ChatSettings>("localStorage", "staple.chat.settings", {
  provider: "",
  model: "",
});

/** `own` are those of the conversation's last turn. The model is empty until there is one to use. */
export function useSettings(
  conversation: string | null,
  own: ChatSettings | null | undefined,
  providers: Provider[],
) {
  const last = useRemembered(lastChosen);
  const [changedIn, setChangedIn] = useState<string | null>(null);
  const wanted = changedIn === conversation ? last : (own ?? last);

  const provider = (providers.find(({ id }) => id === wanted.provider) ?? providers[0])?.id;
  const chosen = provider === wanted.provider ? wanted.model : "";
  // Of several models, the first may be costly or not for chat at all, so the user must choose.
  const [only, another] = useModels(chosen ? undefined : provider).data?.models ?? [];
  const model = chosen || (another === undefined && only) || "";

  const settings = useMemo(
    () => ({ ...wanted, provider: provider ?? "", model }),
    [wanted, provider, model],
  );
  const change = useCallback(
    (next: ChatSettings) => {
      lastChosen.set(next);
      setChangedIn(conversation);
    },
    [conversation],
  );
  return [settings, change] as const;
}
