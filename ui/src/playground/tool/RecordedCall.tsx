// Puts the exact arguments of a timeline's row into a tool's form, and then leads on to that form.

import { useQuery } from "@tanstack/react-query";
import { useEffect, useEffectEvent } from "react";
import { navigate } from "wouter/use-browser-location";
import { Failure, Loading } from "../../controls/Placeholder";
import { useUserStore } from "../../kept/useKept";
import { addressOfView, type Selection } from "../address";
import { slotOf, takeRecorded } from "../kept";
import { type Recorded, readRecorded } from "./recorded";

interface Props {
  mcpId: string;
  selection: Selection;
  attempt: string;
}

export function RecordedCall({ mcpId, selection, attempt }: Props) {
  const { data, error, refetch } = useQuery({
    queryKey: ["playground", mcpId, "arguments", attempt],
    queryFn: ({ signal }) => readRecorded(attempt, signal),
    gcTime: 0,
  });

  const store = useUserStore();
  // The attempt leaves the address, so that a reload keeps the user's edits.
  const open = useEffectEvent(({ text, ...provenance }: Recorded) => {
    takeRecorded(store, slotOf(mcpId, selection), text, provenance);
    navigate(addressOfView({ id: mcpId, selection }), { replace: true });
  });
  useEffect(() => {
    if (data !== undefined) {
      open(data);
    }
  }, [data]);

  return error ? (
    <Failure title="Could not open that call" error={error} onRetry={refetch} />
  ) : (
    <Loading what="Loading the call's arguments" />
  );
}
