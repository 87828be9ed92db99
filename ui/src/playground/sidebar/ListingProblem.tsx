// Says why a list could not be fetched, and offers a sign-in if that is what the server wants.

import { useEffect, useEffectEvent } from "react";
import { ApiError } from "../../api/failure";
import type { Mcp } from "../../api/model";
import { Button } from "../../controls/Button";
import { Problem } from "../../controls/Problem";
import { ScrollArea } from "../../controls/ScrollArea";
import { RowsLink } from "../../mcps/RowsLink";
import { SignIn } from "../../mcps/SignIn";
import { useRefusal } from "../../mcps/useRefusal";
import { CallerHint } from "../caller";

interface Props {
  mcp: Mcp;
  error: Error;
  onRetry: () => void;
}

export function ListingProblem({ mcp, error, onRetry }: Props) {
  const wantsSignIn = error instanceof ApiError && error.code === "sign_in_needed";
  const { isOver, onSignedIn } = useRefusal(mcp, wantsSignIn ? error : null);
  const retry = useEffectEvent(onRetry);
  useEffect(() => {
    if (isOver) {
      retry();
    }
  }, [isOver]);
  if (isOver) {
    return null;
  }
  return (
    <ScrollArea
      label="Why the list could not be fetched"
      className="flex max-h-2/3 shrink-0 flex-col items-start gap-2 px-3 pb-2 whitespace-pre-wrap md:px-4"
    >
      <Problem>{error.message}</Problem>
      <RowsLink mcp={mcp} />
      {wantsSignIn ? (
        <>
          <SignIn mcp={mcp} onSignedIn={onSignedIn} />
          <CallerHint mcpId={mcp.id} />
        </>
      ) : (
        <Button onClick={onRetry}>Retry</Button>
      )}
    </ScrollArea>
  );
}
