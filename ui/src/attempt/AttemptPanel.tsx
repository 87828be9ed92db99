// What an open row shows: what went wrong, both halves, all that lay between, and "Try it again".

import { useMemo } from "react";
import { Link } from "wouter";
import type { Attempt, AttemptDetail } from "../api/model";
import { Code } from "../controls/Code";
import { CopyAction } from "../controls/CopyAction";
import { CopyButton } from "../controls/CopyButton";
import { Failure, Loading } from "../controls/Placeholder";
import { OpenInPlayground } from "../playground/tool/OpenInPlayground";
import { useIsGuest, useIsRelay } from "../sign-in/me";
import { addressOfAttempt } from "../timeline/address";
import { Between } from "./Between";
import { Diagnosis } from "./Diagnosis";
import { ExchangeDetails } from "./ExchangeDetails";
import { HalfPanel } from "./HalfPanel";
import { KeepAsTest, ReplayOnSave } from "./Marks";
import { separateOutput } from "./output";
import { readCurlCommand, useAttemptDetail } from "./queries";
import { Difference } from "./replay/Difference";
import { LatestRecheck } from "./replay/Recheck";
import { ReplayList } from "./replay/ReplayList";
import { replaysOf } from "./replay/replays";
import { TryAgain } from "./replay/TryAgain";
import { ServerOutput } from "./ServerOutput";

interface Props {
  attempt: Attempt;
  /** The timeline's rows, among which replays of this attempt turn up as they happen. */
  liveRows: readonly Attempt[];
  /** A filter may keep some replays out of `liveRows`, as Problems does the one that says "fixed". */
  narrowed: boolean;
  /** Its session came from a file, and so has no server to try it again on. */
  imported?: boolean;
}

export function AttemptPanel({ attempt, liveRows, narrowed, imported }: Props) {
  const poll = narrowed && !imported && attempt.problem && attempt.replayable;
  const { data: detail, error, refetch } = useAttemptDetail(attempt, { poll });
  const replays = replaysOf(attempt.id, [...(detail?.replays ?? []), ...liveRows]);
  return (
    <section
      aria-label={`Attempt ${attempt.id}`}
      className="flex flex-col gap-3 border-b border-line bg-panel p-3 md:pr-4 md:pl-11"
    >
      <p aria-hidden="true" className="wrap-anywhere md:hidden">
        {[attempt.text, attempt.outcome_text, attempt.verdict].filter(Boolean).join(" · ")}
      </p>
      <LatestRecheck replays={replays} />
      <Diagnosis attempt={attempt} />
      {error && !detail && (
        <Failure title="Could not load this attempt" error={error} onRetry={refetch} />
      )}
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
          <Events detail={detail} />
          <Actions detail={detail} replays={replays} imported={imported} />
        </>
      )}
    </section>
  );
}

function Events({ detail }: { detail: AttemptDetail }) {
  const [printed, rest] = useMemo(() => separateOutput(detail), [detail]);
  const { attempt, sent, came_back, between } = rest;
  const hasHalves = sent !== null || came_back !== null;
  return (
    <>
      {printed.length > 0 && <ServerOutput lines={printed} />}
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

interface ActionsProps extends Pick<Props, "imported"> {
  detail: AttemptDetail;
  replays: Attempt[];
}

function Actions({ detail, replays, imported }: ActionsProps) {
  const { id, replayable } = detail.attempt;
  if (useIsGuest()) {
    return (
      <>
        <Identity detail={detail} />
        {replays.length > 0 && <ReplayList replays={replays} />}
      </>
    );
  }
  if (imported) {
    return (
      <div className="flex flex-wrap items-center gap-2">
        {replayable && <ReplayElsewhere id={id} />}
        <KeepAsTest detail={detail} />
        <Identity detail={detail} />
      </div>
    );
  }
  const aside = (
    <>
      <ReplayOnSave detail={detail} />
      <KeepAsTest detail={detail} />
      <Identity detail={detail} />
    </>
  );
  return <TryAgain detail={detail} known={replays} aside={aside} />;
}

function ReplayElsewhere({ id }: { id: string }) {
  if (useIsRelay()) {
    return (
      <p className="text-muted">
        An imported session has no server. To try this again, import it on your own machine.
      </p>
    );
  }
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
  const isGuest = useIsGuest();
  return (
    <p className="flex min-w-0 flex-wrap items-center gap-x-4 text-xs text-muted md:ml-auto">
      {replay_of !== null && (
        <Link href={addressOfAttempt(replay_of)} className="link">
          {edited ? "Edited replay" : "Replay"} of {replay_of}
        </Link>
      )}
      <OpenInPlayground detail={detail} />
      {isHttpRequest && !isGuest && (
        <CopyAction read={() => readCurlCommand(id)}>Copy as curl</CopyAction>
      )}
      <span className="flex items-center gap-1">
        <code>{id}</code>
        <CopyButton what="the attempt's id" text={id} />
      </span>
    </p>
  );
}
