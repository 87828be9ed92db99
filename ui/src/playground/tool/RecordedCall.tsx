// Puts the exact arguments of a timeline's row into a tool's form, and then leads on to that form.

import { useQuery } from "@tanstack/react-query";
import { useEffect, useEffectEvent } from "react";
import { navigate } from "wouter/use-browser-location";
import { readDetail } from "../../attempt/queries";
import { Failure, Loading } from "../../controls/Placeholder";
import { useUserStore } from "../../kept/useKept";
import { Json } from "../../payload/json/value";
import { addressOfView, type Selection } from "../address";
import { replaceValues, slotOf } from "../kept";

interface Props {
  mcpId: string;
  selection: Selection;
  attempt: string;
}

export function RecordedCall({ mcpId, selection, attempt }: Props) {
  const { data, error, refetch } = useQuery({
    queryKey: ["playground", mcpId, "arguments", attempt],
    async queryFn({ signal }) {
      const value = Json.read((await readDetail(attempt, signal)).arguments ?? "");
      if (value?.type !== "object") {
        throw new Error("Its arguments are not a JSON object. Try it again from its row.");
      }
      return value.compact;
    },
    gcTime: 0,
  });

  const store = useUserStore();
  // The attempt leaves the address, so that a reload keeps the user's edits.
  const open = useEffectEvent((text: string) => {
    replaceValues(store, slotOf(mcpId, selection), text);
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
