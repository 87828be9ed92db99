// Exactly what was sent to the model for one of its messages, and what came back.

import { useQuery } from "@tanstack/react-query";
import { navigate } from "wouter/use-browser-location";
import { api } from "../../api/client";
import { dataOf } from "../../api/failure";
import type { ModelExchange } from "../../api/model";
import { useReading } from "../../api/reading";
import { Badge } from "../../controls/Badge";
import { CopyButton } from "../../controls/CopyButton";
import { Dialog } from "../../controls/Dialog";
import { Disclosure } from "../../controls/Disclosure";
import { Loaded } from "../../controls/Loaded";
import { Payload } from "../../payload/Payload";
import { addressOfConversation } from "../address";

export function ExchangesDialog(props: { conversation: string; message: string }) {
  const path = { id: props.conversation, message: props.message };
  const reading = useReading(
    useQuery({
      queryKey: ["exchanges", path],
      queryFn: ({ signal }) =>
        dataOf(
          api.GET("/api/v1/conversations/{id}/messages/{message}/exchanges", {
            params: { path },
            signal,
          }),
        ),
    }),
  );
  return (
    <Dialog
      title="What was sent and what came back"
      wide
      onClose={() => navigate(addressOfConversation(path.id), { replace: true })}
    >
      <Loaded what="the exchange" reading={reading}>
        {({ exchanges }) =>
          exchanges.length === 0 ? (
            <p className="text-muted">No request to the model was recorded for this message.</p>
          ) : (
            exchanges.map((exchange, index) => (
              <Exchange
                // biome-ignore lint/suspicious/noArrayIndexKey: the tries of a round never move.
                key={index}
                exchange={exchange as ModelExchange}
                place={exchanges.length > 1 && `Try ${index + 1} of ${exchanges.length}`}
              />
            ))
          )
        }
      </Loaded>
    </Dialog>
  );
}

function Exchange({ exchange, place }: { exchange: ModelExchange; place: string | false }) {
  const { url, request_headers, request, status, response, cut } = exchange;
  return (
    <div className="shrink-0 divide-y divide-line overflow-hidden rounded-lg border border-line">
      <div className="flex flex-wrap items-center gap-2 px-3 py-2">
        {place && <span className="font-medium">{place}</span>}
        <code className="mr-auto text-xs wrap-anywhere">POST {url}</code>
        <Badge tone={status && status < 300 ? "good" : "bad"}>
          {status ? `HTTP ${status}` : "No answer"}
        </Badge>
      </div>
      <Disclosure summary="Request headers">
        <p className="px-3 pb-2 font-mono text-xs/5 whitespace-pre-wrap wrap-anywhere">
          {request_headers.map((header) => header.join(": ")).join("\n")}
        </p>
      </Disclosure>
      <Body name="Sent" text={request} />
      <Body name="Came back" text={response} cut={cut} />
    </div>
  );
}

function Body({ name, text, cut = false }: { name: string; text: string; cut?: boolean }) {
  return (
    <section aria-label={name}>
      <div className="flex h-8 items-center gap-2 bg-panel pr-1 pl-3">
        <h3 className="mr-auto font-semibold">{name}</h3>
        {cut && <Badge tone="warn">Only the start was kept</Badge>}
        <CopyButton what={`“${name}”`} text={text} />
      </div>
      <Payload name={name} text={text} cut={cut} />
    </section>
  );
}
