// What an open row shows: what went wrong, both halves, all that lay between, and "Try it again".

import { Link } from "wouter";
import type { Attempt, AttemptDetail } from "../api/model";
import { Code } from "../controls/Code";
import { CopyAction } from "../controls/CopyAction";
import { CopyButton } from "../controls/CopyButton";
import { Failure, Loading } from "../controls/Placeholder";
import { OpenInPlayground } from "../playground/tool/OpenInPlayground";
import { addressOfAttempt } from "../timeline/address";
import { Between } from "./Between";
import { Diagnosis } from "./Diagnosis";
import { ExchangeDetails } from "./ExchangeDetails";
import { HalfPanel } from "./HalfPanel";
import { readCurlCommand, useAttemptDetail } from "./queries";
import { Difference } from "./replay/Difference";
import { TryAgain } from "./replay/TryAgain";

interface Props {
  attempt: Attempt;
  /** The timeline's rows, among which replays of this attempt turn up as they happen. */
  liveRows: readonly Attempt[];
  /** Its session came from a file, and so has no server to try it again on. */
  imported?: boolean;
}

export function AttemptPanel({ attempt, liveRows, imported }: Props) {
  const { data: detail, error, refetch } = useAttemptDetail(attempt);
  return (
    <section
      aria-label={`Attempt ${attempt.id}`}
      className="flex flex-col gap-3 border-b border-line bg-panel p-3 md:pr-4 md:pl-11"
    >
      <p aria-hidden="true" className="wrap-anywhere md:hidden">
        {[attempt.text, attempt.outcome_text, attempt.verdict].filter(Boolean).join(" · ")}
      </p>
      <Diagnosis attempt={attempt} />
      {error && <Failure title="Could not load this attempt" error={error} onRetry={refetch} />}
      {!detail && !error && <Loading what="Loading the payloads" />}
      {detail && (
        <>
          {detail.comparison && (
            <div className="overflow-hidden rounded-md border border-line bg-page">
              <h2 className="border-b border-line px-3 leading-8 font-semibold">
                Difference from the original
              </h2>
              <Difference replay={detail} />
            </div>
          )}
          <Halves detail={detail} />
          {imported ? (
            <div className="flex flex-wrap items-center gap-2">
              {attempt.replayable && <ReplayElsewhere id={attempt.id} />}
              <Identity detail={detail} />
            </div>
          ) : (
            <TryAgain detail={detail} liveRows={liveRows} aside={<Identity detail={detail} />} />
          )}
        </>
      )}
    </section>
  );
}

function Halves({ detail }: { detail: AttemptDetail }) {
  const { attempt, sent, came_back, between } = detail;
  const hasHalves = sent !== null || came_back !== null;
  return (
    <>
      {hasHalves && (
        <div className="grid grid-cols-1 gap-3 md:grid-cols-2">
          <HalfPanel title="Sent" half={sent} absence="No request was recorded." />
          <HalfPanel
            title="Came back"
            half={came_back}
            absence={attempt.outcome === "pending" ? "Nothing yet." : "Nothing came back."}
          />
        </div>
      )}
      {between.length > 0 && <Between events={between} />}
      {hasHalves && <ExchangeDetails detail={detail} />}
    </>
  );
}

function ReplayElsewhere({ id }: { id: string }) {
  return (
    <p className="text-muted">
      An imported session has no server of its own. To try this again, name one:{" "}
      <Code>{`staple replay ${id} --on TARGET`}</Code>
    </p>
  );
}

/** The ways to take an attempt elsewhere: its original, the Playground, curl and `staple show`. */
function Identity({ detail }: { detail: AttemptDetail }) {
  const { attempt, sent } = detail;
  const { id, replay_of, edited } = attempt;
  const isHttpRequest = sent?.direction === "to_server" && sent.http_method !== null && !sent.cut;
  return (
    <p className="flex min-w-0 flex-wrap items-center gap-x-4 text-xs text-muted md:ml-auto">
      {replay_of !== null && (
        <Link href={addressOfAttempt(replay_of)} className="link">
          {edited ? "Edited replay" : "Replay"} of {replay_of}
        </Link>
      )}
      <OpenInPlayground detail={detail} />
      {isHttpRequest && <CopyAction read={() => readCurlCommand(id)}>Copy as curl</CopyAction>}
      <span className="flex items-center gap-1">
        <code>{id}</code>
        <CopyButton what="the attempt's id" text={id} />
      </span>
    </p>
  );
}
