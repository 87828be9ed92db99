// Marks a problem as expected, or takes the mark back.

import type { Problem } from "../api/model";
import { Button } from "../controls/Button";
import { useIsGuest } from "../sign-in/me";
import { useMarkExpected } from "./queries";

export function ExpectedButton({ problem, onPress }: { problem: Problem; onPress?: () => void }) {
  const marking = useMarkExpected(problem);
  const isExpected = problem.state === "expected";
  if (useIsGuest() || problem.state === "fixed") {
    return null;
  }
  return (
    <>
      <Button
        weight="quiet"
        icon={marking.isPending ? "spinner" : isExpected ? "cross" : "dash"}
        title={isExpected ? "Count this problem again" : "This failure is right: stop counting it"}
        aria-disabled={marking.isPending}
        onClick={() => {
          onPress?.();
          marking.mutate(!isExpected);
        }}
      >
        {isExpected ? "Undo expected" : "Mark as expected"}
      </Button>
      {marking.error && (
        <span role="alert" className="text-xs text-bad wrap-anywhere">
          {marking.error.message}
        </span>
      )}
    </>
  );
}
