// A server's request for a model's answer, which the user writes in the model's place.

import { Messages } from "../content/Blocks";
import { LongText } from "../content/LongText";
import { Button } from "../controls/Button";
import { Disclosure } from "../controls/Disclosure";
import { Labelled } from "../controls/Labelled";
import { useKeptText } from "../kept/useKept";
import { Payload } from "../payload/Payload";
import { type Asking, Frame } from "./Frame";

export function Sampling({ asker, params, slot, answer }: Asking) {
  const [text = "", setText] = useKeptText(slot);
  const system = params?.get("systemPrompt")?.string;
  const messages = params?.get("messages");
  const result = JSON.stringify({
    role: "assistant",
    content: { type: "text", text },
    model: "by hand",
    stopReason: "endTurn",
  });
  return (
    <Frame
      title={`${asker} asks for a model's answer`}
      onSubmit={() => answer({ result })}
      actions={
        <>
          <Button type="submit" weight="primary">
            Send the answer
          </Button>
          <Button onClick={() => answer({ error: "The user rejected the request" })}>Reject</Button>
        </>
      }
    >
      {system !== undefined && (
        <div className="border-l-2 border-line pl-3">
          <p className="text-xs font-medium text-muted">system</p>
          <LongText text={system} />
        </div>
      )}
      {messages && <Messages messages={messages} />}
      <Labelled label="Answer in the model's place">
        {(link) => (
          <textarea
            {...link}
            rows={3}
            value={text}
            onChange={(event) => setText(event.target.value)}
            className="field h-auto py-1"
          />
        )}
      </Labelled>
      <div className="-mx-3 -mb-2">
        <Disclosure summary="The whole request">
          <Payload name="Sampling request" text={params?.text ?? null} />
        </Disclosure>
      </div>
    </Frame>
  );
}
