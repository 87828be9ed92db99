// What a server asks in the middle of a call, with the means to answer it.

import { useMutation } from "@tanstack/react-query";
import { useMemo } from "react";
import { Button } from "../controls/Button";
import { Problem } from "../controls/Problem";
import { forgetUnfinished } from "../form/unfinished";
import type { Slot } from "../kept/store";
import { useUserStore } from "../kept/useKept";
import { Json } from "../payload/json/value";
import { Payload } from "../payload/Payload";
import { FormElicitation, UrlElicitation } from "./Elicitation";
import { type Answer, type Asking, Frame } from "./Frame";
import { Sampling } from "./Sampling";

interface Props {
  /** The name of the server, since the user must know who is asking. */
  asker: string;
  method: string;
  /** JSON text. */
  params: string;
  /** Keeps a half-written answer while the user looks elsewhere. Its key names this question. */
  slot: Slot;
  onAnswer: (answer: Answer) => Promise<unknown>;
}

export function Question({ asker, method, params: text, slot, onAnswer }: Props) {
  const params = useMemo(() => Json.read(text), [text]);
  const store = useUserStore();
  const answering = useMutation({
    mutationFn: onAnswer,
    onSuccess() {
      store.write(slot, undefined);
      forgetUnfinished(store, slot);
    },
  });
  const Kind = kindOf(method, params);
  return (
    <div className="flex flex-col gap-2">
      <Kind
        asker={asker}
        params={params}
        slot={slot}
        answer={(answer) => answering.isPending || answering.mutate(answer)}
      />
      {answering.error && <Problem>Could not answer. {answering.error.message}</Problem>}
    </div>
  );
}

function kindOf(method: string, params: Json | undefined) {
  const mode = params?.get("mode")?.plain ?? "form";
  if (method === "elicitation/create") {
    return mode === "form" ? FormElicitation : mode === "url" ? UrlElicitation : Unknown;
  }
  return method === "sampling/createMessage" ? Sampling : Unknown;
}

function Unknown({ asker, params, answer }: Asking) {
  return (
    <Frame
      title={`${asker} asks something that Staple does not know`}
      actions={<Button onClick={() => answer({ error: "Not supported" })}>Reject</Button>}
    >
      <Payload name="Question" text={params?.text ?? null} />
    </Frame>
  );
}
