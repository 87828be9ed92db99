// An attempt's request and response in protocol terms.

import type { ReactNode } from "react";
import type { Attempt, AttemptDetail, Half } from "../api/model";
import { Disclosure } from "../controls/Disclosure";
import { formatDuration } from "../format/quantities";
import { ClockTime } from "../format/Time";

const DIRECTIONS: Record<Half["direction"], string> = {
  to_server: "client → server",
  to_client: "server → client",
};

const OF_EACH_HALF: Record<string, (half: Half) => ReactNode> = {
  Direction: (half) => DIRECTIONS[half.direction],
  // The kind "stderr" covers all that a server prints, and the label names the stream.
  Kind: ({ kind, label }) => (kind === "stderr" ? label : `${kind} · ${label}`),
  "RPC id": (half) => half.rpc_id,
  Stream: (half) => half.stream,
  Time: (half) => <ClockTime time={half.time} />,
};

const OF_THE_WHOLE: Record<string, (attempt: Attempt) => ReactNode> = {
  Latency: ({ latency_ms }) => (latency_ms === null ? null : formatDuration(latency_ms)),
  Client: ({ client }) => client,
};

export function ExchangeDetails({
  detail: { attempt, sent, came_back },
}: {
  detail: AttemptDetail;
}) {
  return (
    <div className="overflow-hidden rounded-md border border-line bg-page">
      <Disclosure summary="Exchange details">
        <div className="border-t border-line px-3 py-1.5">
          <table
            aria-label="Exchange details"
            className="w-full max-w-4xl table-fixed text-left text-xs/5"
          >
            <thead>
              <tr>
                <td className="w-20" />
                <th scope="col" className="font-semibold">
                  Sent
                </th>
                <th scope="col" className="font-semibold">
                  Came back
                </th>
              </tr>
            </thead>
            <tbody>
              {Object.entries(OF_EACH_HALF).map(([name, read]) => (
                <Fact key={name} name={name}>
                  <Cell>{sent && read(sent)}</Cell>
                  <Cell>{came_back && read(came_back)}</Cell>
                </Fact>
              ))}
              {Object.entries(OF_THE_WHOLE).map(([name, read]) => (
                <Fact key={name} name={name}>
                  <Cell span={2}>{read(attempt)}</Cell>
                </Fact>
              ))}
            </tbody>
          </table>
        </div>
      </Disclosure>
    </div>
  );
}

function Fact({ name, children }: { name: string; children: ReactNode }) {
  return (
    <tr className="align-top">
      <th scope="row" className="font-normal text-muted">
        {name}
      </th>
      {children}
    </tr>
  );
}

function Cell({ span, children }: { span?: number; children: ReactNode }) {
  return (
    <td colSpan={span} className="pr-3 font-mono wrap-anywhere">
      {children ?? <span className="text-muted">none</span>}
    </td>
  );
}
