// The page at /s/<session>: a session's bar above its live timeline.

import { hasStatus } from "../api/failure";
import { Code } from "../controls/Code";
import { Failure, Loading } from "../controls/Placeholder";
import { NotFoundPage } from "../shell/NotFoundPage";
import { Page } from "../shell/Page";
import { Activity } from "../timeline/Activity";
import { useView } from "../timeline/address";
import { useTimeline } from "../timeline/useTimeline";
import { useSession } from "./queries";
import { SessionBar } from "./SessionBar";

export function SessionPage({ id }: { id: string }) {
  const { data: session, error, retry } = useSession(id);
  const view = useView(id);
  const [timeline, state] = useTimeline(view);

  if (hasStatus(error, 404)) {
    return (
      <NotFoundPage title="There is no such session">
        <p className="wrap-anywhere">
          <Code>{id}</Code> may have been deleted, or recorded in another data folder.
        </p>
      </NotFoundPage>
    );
  }
  if (session === undefined) {
    return (
      <Page title={id}>
        {error ? (
          <Failure title="Could not load this session" error={error} onRetry={retry} />
        ) : (
          <Loading what="Loading the session" />
        )}
      </Page>
    );
  }
  return (
    <Page
      title={session.name}
      bar={<SessionBar session={session} connected={state.connectionError === null} />}
    >
      <Activity session={session} view={view} timeline={timeline} state={state} />
    </Page>
  );
}
