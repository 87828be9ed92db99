// Keeps a row's edited arguments in sessionStorage, or only in memory if they may hold a secret.

import type { AttemptDetail } from "../../api/model";
import { namesASecret } from "../../form/secret-names";
import type { Slot } from "../../kept/store";
import { useKeptText, useUserStore } from "../../kept/useKept";

/** The draft is undefined until the user changes something. */
export function useReplayDraft({ attempt, sent }: AttemptDetail) {
  const store = useUserStore();
  const slot: Slot = { place: "sessionStorage", key: `staple.replay ${attempt.id}` };
  const [draft] = useKeptText(slot);
  function keep(next: string | undefined): void {
    const isSecret = sent?.sealed || namesASecret(next ?? "");
    store.writeInPart(slot, next, isSecret ? undefined : next);
  }
  return [draft, keep] as const;
}

/** Whether a row's editor is open. It stays open while the user looks at another row or page. */
export function useIsEditing(attemptId: string) {
  const [kept, keep] = useKeptText({ place: "memory", key: `staple.editing ${attemptId}` });
  const setEditing = (editing: boolean): void => keep(editing ? "open" : undefined);
  return [kept !== undefined, setEditing] as const;
}
