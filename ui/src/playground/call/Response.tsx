// The Response tab: the content or the error as a person reads it, beside the server's own JSON.

import { Link } from "wouter";
import type { Mcp } from "../../api/model";
import { NoteText, noteKey } from "../../attempt/Diagnosis";
import { LongText } from "../../content/LongText";
import { ResultContent } from "../../content/ResultContent";
import { ScrollArea } from "../../controls/ScrollArea";
import { addressFor, EDIT } from "../../mcps/address";
import { SignIn } from "../../mcps/SignIn";
import { useRefusal } from "../../mcps/useRefusal";
import { Payload } from "../../payload/Payload";
import { OutsideLink } from "../../questions/OutsideLink";
import { addressOfView } from "../address";
import { CallerHint } from "../caller";
import type { Call } from "./call";
import type { Execution } from "./execution";
import { Log } from "./Log";

const URL_ELICITATION_REQUIRED = "-32042";

interface Props {
  mcp: Mcp;
  log: Call["log"];
  execution: Execution;
}

export function Response({ mcp, log, execution }: Props) {
  const { result, error, reply, notes } = execution;
  const json = result ?? reply;
  const refusal = useRefusal(mcp, execution.code === "sign_in_needed" ? execution : null);
  const addressOfResource = (name: string) =>
    addressOfView({ id: mcp.id, selection: { kind: "resource", name } });
  return (
    <div className="flex flex-1 flex-col md:min-h-0 md:overflow-y-auto @2xl:flex-row">
      <ScrollArea
        label="Content"
        className="flex min-w-0 shrink-0 flex-col gap-3 p-3 *:shrink-0 md:px-4 @2xl:flex-1"
      >
        {refusal.isOver && <p>You have signed in since this call was refused. Send it again.</p>}
        {error !== undefined && !refusal.isOver && (
          <div className="text-bad">
            <LongText text={error} mono />
          </div>
        )}
        <Remedy mcp={mcp} execution={execution} onSignedIn={refusal.onSignedIn} />
        {result && <ResultContent result={result} addressOfResource={addressOfResource} />}
        {notes
          .filter(({ message, fix }) => !refusal.isOver && (message !== error || fix))
          .map((note) => (
            <NoteText key={noteKey(note)} note={note} said={error} />
          ))}
        <Log lines={log} />
      </ScrollArea>
      {json && (
        <div className="flex min-w-0 shrink-0 flex-col border-line @max-2xl:border-t @2xl:flex-1 @2xl:overflow-y-auto @2xl:border-l">
          <Payload name="Response" text={json.text} />
        </div>
      )}
    </div>
  );
}

interface RemedyProps extends Omit<Props, "log"> {
  onSignedIn: () => void;
}

/** What the user can do about an error. The call is never sent again unasked. */
function Remedy({ mcp, execution: { code, reply }, onSignedIn }: RemedyProps) {
  if (code === "sign_in_needed") {
    return (
      <>
        <SignIn mcp={mcp} onSignedIn={onSignedIn} />
        <CallerHint mcpId={mcp.id} />
      </>
    );
  }
  if (code === "disabled" || code === "tool_filtered") {
    return (
      <Link href={addressFor(EDIT, mcp.id)} className="link self-start">
        Edit {mcp.name}
      </Link>
    );
  }
  const data =
    reply?.get("code")?.text === URL_ELICITATION_REQUIRED ? reply.get("data") : undefined;
  const visits = data?.get("elicitations")?.items ?? [];
  return visits.map((request) => <OutsideLink key={request.text} request={request} />);
}
