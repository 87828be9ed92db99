// The page at /ui/access-requests/<id>, to which an app sends the user to ask for access.

import { Link } from "wouter";
import { hasStatus } from "../api/failure";
import { Loaded } from "../controls/Loaded";
import { Placeholder } from "../controls/Placeholder";
import { Page } from "../shell/Page";
import { APPS } from "./address";
import { Consent } from "./Consent";
import { useAccessRequest, useAnswer } from "./queries";

export function AccessRequestPage({ id }: { id: string }) {
  const reading = useAccessRequest(id);
  const answer = useAnswer(id);
  const isGone = hasStatus(answer.error, 404) || hasStatus(reading.error, 404);
  return (
    <Page title="Access request">
      {answer.isSuccess ? (
        <Answered approved={answer.variables.approved} url={answer.data.redirect_url} />
      ) : isGone && !answer.isPending ? (
        <Gone />
      ) : (
        <Loaded what="the access request" reading={reading}>
          {(request) => <Consent request={request} answer={answer} />}
        </Loaded>
      )}
    </Page>
  );
}

/** This view stays on screen if the browser hands the return address to another program. */
function Answered({ approved, url }: { approved: boolean; url: string }) {
  return (
    <Placeholder
      icon={approved ? "check" : "stopped"}
      tone={approved ? "good" : "neutral"}
      title={approved ? "You approved the request" : "You denied the request"}
    >
      <p>
        If nothing happens,{" "}
        <a href={url} className="link">
          return to the app
        </a>
        .
      </p>
    </Placeholder>
  );
}

function Gone() {
  return (
    <Placeholder icon="stopped" title="This request is not open">
      <p>
        The request has expired, has been answered, or is for another user's MCP. To ask again,
        connect from the app once more.
      </p>
      <Link href={APPS} className="link">
        See the apps that have access
      </Link>
    </Placeholder>
  );
}
