// Says that an open row has sealed secrets, and lets its owner reveal and hide them.

import { keepPreviousData, skipToken, useQuery } from "@tanstack/react-query";
import { useState } from "react";
import type { AttemptDetail } from "../api/model";
import { Button } from "../controls/Button";
import { Problem } from "../controls/Problem";
import { useIsGuest } from "../sign-in/me";
import { readRevealed } from "./queries";

interface Revealing {
  /** Undefined while the secrets are hidden. */
  revealed: AttemptDetail | undefined;
  wanted: boolean;
  error: Error | null;
  setWanted: (wanted: boolean) => void;
}

/** The revealed detail is held only while it is shown, and is read again as its row changes. */
export function useRevealing({ attempt: { id, revision } }: AttemptDetail): Revealing {
  const [wanted, setWanted] = useState(false);
  const { data, error } = useQuery({
    queryKey: ["revealed", id, revision, wanted],
    queryFn: wanted ? ({ signal }) => readRevealed(id, signal) : skipToken,
    placeholderData: wanted ? keepPreviousData : undefined,
    gcTime: 0,
    refetchOnWindowFocus: false,
  });
  return { revealed: data, wanted, error, setWanted };
}

export function Secrets({ detail, revealing }: { detail: AttemptDetail; revealing: Revealing }) {
  const { revealed, wanted, error, setWanted } = revealing;
  const isSealed = [detail.sent, detail.came_back, ...detail.between].some((half) => half?.sealed);
  if (useIsGuest() || !isSealed) {
    return null;
  }
  const isShowing = wanted && error === null;
  return (
    <>
      <div className="flex items-center gap-3">
        <span className="flex w-24 shrink-0 flex-col">
          <Button
            icon={isShowing && !revealed ? "spinner" : "lock"}
            onClick={() => setWanted(!wanted)}
          >
            {wanted ? "Hide" : "Reveal"}
          </Button>
        </span>
        <p role="status" className={`text-xs ${revealed ? "text-warn" : "text-muted"}`}>
          {revealed
            ? "This row's secrets are showing, until you hide them or close the row."
            : "This row's secrets are sealed, and read [redacted]."}
        </p>
      </div>
      {error && <Problem>Could not reveal the secrets. {error.message}</Problem>}
    </>
  );
}
