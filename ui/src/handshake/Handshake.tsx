// The Handshake tab: the probe's report on the server itself, or the reason why there is none.

import { useState } from "react";
import { Link } from "wouter";
import { navigate } from "wouter/use-browser-location";
import { hasStatus } from "../api/failure";
import { Banner, ConnectionBanner } from "../controls/Banner";
import { Loaded } from "../controls/Loaded";
import type { TabProps } from "../sessions/SessionPage";
import { addressOfReport, useReportView } from "./address";
import { NoReport, NoServer, NoSuchReport } from "./NoReport";
import { useReport } from "./queries";
import { ReportBody } from "./ReportBody";
import { RunButtons } from "./RunButtons";
import { RunDialog } from "./RunDialog";
import { useRun } from "./useRun";

export function Handshake(tab: TabProps) {
  const { mcp_id } = tab.session;
  return mcp_id === null ? <NoServer /> : <InstanceReports {...tab} instance={mcp_id} />;
}

function InstanceReports({ session, connectionError, instance }: TabProps & { instance: string }) {
  const view = useReportView(session.id);
  const newest = addressOfReport({ ...view, report: undefined });
  const id = view.report ?? session.report;
  const reading = useReport(id);
  const [asking, setAsking] = useState(false);
  const run = useRun(instance, () => {
    setAsking(false);
    if (view.report !== undefined) {
      navigate(newest);
    }
  });
  const running = run.isPending || session.probing === "running";
  const buttons = (
    <RunButtons run={run} running={running} first={id === null} onAsk={() => setAsking(true)} />
  );

  if (hasStatus(reading.error, 404) || (reading.data && reading.data.mcp_id !== instance)) {
    return <NoSuchReport newest={newest} />;
  }
  return (
    <>
      {run.error && !asking && <Banner>Could not run the probe. {run.error.message}</Banner>}
      {id === null ? (
        <>
          {connectionError && <ConnectionBanner error={connectionError} />}
          <NoReport session={session} running={running} buttons={buttons} />
        </>
      ) : (
        <Loaded what="the report" reading={{ ...reading, error: connectionError ?? reading.error }}>
          {(report) => (
            <>
              {id !== session.report ? (
                <Banner>
                  This is an earlier report.{" "}
                  <Link href={newest} className="link">
                    See the newest
                  </Link>
                </Banner>
              ) : (
                session.probing === "waiting" && (
                  <Banner>
                    Your server is not listening yet, so this report is from an earlier run. The
                    probe will run as soon as the server is listening.
                  </Banner>
                )
              )}
              <ReportBody report={report} view={view} newest={session.report} buttons={buttons} />
            </>
          )}
        </Loaded>
      )}
      {asking && (
        <RunDialog
          run={run}
          onClose={() => {
            setAsking(false);
            if (run.error) {
              run.forgetError();
            }
          }}
        />
      )}
    </>
  );
}
