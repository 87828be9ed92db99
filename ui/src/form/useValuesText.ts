// Keeps a form's values: all of them in memory, and all but its secrets in the browser's storage.

import { useCallback, useEffect } from "react";
import type { Slot } from "../kept/store";
import { useKeptText, useUserStore } from "../kept/useKept";
import type { Shape } from "./schema/shape";
import { withoutSecrets } from "./secrets";

/** The text is JSON, or undefined while none is kept. */
export function useValuesText({ place, key }: Slot, shape: Shape) {
  const store = useUserStore();
  const [text] = useKeptText({ place, key });
  const keep = useCallback(
    (next: string | undefined) =>
      store.writeInPart({ place, key }, next, next && withoutSecrets(next, shape)),
    [store, place, key, shape],
  );

  // The values may have been put there without the schema, which says what is a secret.
  useEffect(() => {
    const kept = store.read({ place, key });
    if (kept !== undefined) {
      keep(kept);
    }
  }, [store, place, key, keep]);

  return [text, keep] as const;
}
