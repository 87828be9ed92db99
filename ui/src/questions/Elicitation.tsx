// A server's question to the user: a form to fill in, or an address to visit.

import { useMemo, useState } from "react";
import { Button } from "../controls/Button";
import { type Mode, ModeToggles } from "../form/ModeToggles";
import { SchemaForm } from "../form/SchemaForm";
import { defaultsOf } from "../form/schema/hints";
import { shapeOf } from "../form/schema/shape";
import { propertiesIn } from "../form/schema/variants";
import { askedBy } from "../form/secrets";
import { unfinishedMode } from "../form/unfinished";
import { useValuesText } from "../form/useValuesText";
import { useUserStore } from "../kept/useKept";
import { Json } from "../payload/json/value";
import { type Asking, Frame } from "./Frame";
import { OutsideLink } from "./OutsideLink";

export function FormElicitation({ asker, params, slot, answer }: Asking) {
  const shape = useMemo(
    () => askedBy(params?.get("message")?.plain ?? "", shapeOf(params?.get("requestedSchema"))),
    [params],
  );
  const [kept, setText] = useValuesText(slot, shape);
  const text = kept ?? defaultsOf(shape, () => true);
  const store = useUserStore();
  const [mode, setMode] = useState<Mode>(() => unfinishedMode(store, slot) ?? "Form");
  const content = Json.read(text);
  const missing = propertiesIn(shape.variants[0])
    .filter(({ name, required }) => required && !content?.get(name))
    .map(({ name }) => name);
  return (
    <Frame
      title={`${asker} asks you`}
      aside={<ModeToggles label="Mode of the answer" value={mode} onChange={setMode} />}
      onSubmit={() => answer({ result: `{"action":"accept","content":${text}}` })}
      actions={
        <>
          <Button type="submit" weight="primary">
            Accept
          </Button>
          <Refusals answer={answer} />
          {missing.length > 0 && (
            <p className="text-xs text-warn">Required, and not filled in: {missing.join(", ")}</p>
          )}
        </>
      }
    >
      <p className="whitespace-pre-wrap">{params?.get("message")?.plain}</p>
      <SchemaForm slot={slot} shape={shape} mode={mode} text={text} onChange={setText} />
    </Frame>
  );
}

/** Accepting is a step of its own, since a server may expect the visit to be over by then. */
export function UrlElicitation({ asker, params, answer }: Asking) {
  return (
    <Frame
      title={`${asker} asks you to open a page`}
      actions={
        <>
          <Button weight="primary" onClick={() => answer({ result: '{"action":"accept"}' })}>
            Accept
          </Button>
          <Refusals answer={answer} />
        </>
      }
    >
      <OutsideLink request={params} />
    </Frame>
  );
}

function Refusals({ answer }: Pick<Asking, "answer">) {
  return (
    <>
      <Button
        title='Answers with the action "decline"'
        onClick={() => answer({ result: '{"action":"decline"}' })}
      >
        Decline
      </Button>
      <Button
        title='Answers with the action "cancel". The call goes on'
        onClick={() => answer({ result: '{"action":"cancel"}' })}
      >
        Dismiss
      </Button>
    </>
  );
}
