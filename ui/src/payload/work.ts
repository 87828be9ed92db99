// Runs long computations in slices, so that the tab stays responsive however large a payload is.

import { useEffect, useMemo, useState } from "react";

/** A computation that yields wherever it may be paused. */
export type Work<Result> = Generator<void, Result, void>;

const SLICE_MS = 12;

/** Runs `work` to its end at once. Only for input that is known to be small. */
export function finish<Result>(work: Work<Result>): Result {
  for (;;) {
    const step = work.next();
    if (step.done) {
      return step.value;
    }
  }
}

function runSlice<Result>(work: Work<Result>): IteratorResult<void, Result> {
  const deadline = performance.now() + SLICE_MS;
  let step = work.next();
  while (!step.done && performance.now() < deadline) {
    step = work.next();
  }
  return step;
}

/**
 * Runs the work that `begin` starts, and abandons it when `begin` changes. The first slice runs
 * while rendering, so that small work never flickers. While `busy`, `result` is the previous one.
 */
export function useWork<Result>(begin: () => Work<Result>): { result?: Result; busy: boolean } {
  const job = useMemo(() => {
    const work = begin();
    return { work, first: runSlice(work) };
  }, [begin]);
  const [latest, setLatest] = useState<{ job: typeof job; result: Result }>();

  useEffect(() => {
    if (job.first.done) {
      setLatest({ job, result: job.first.value });
      return;
    }
    // Unlike a timer, a message is delayed neither by nesting nor in a background tab.
    const { port1, port2 } = new MessageChannel();
    port1.onmessage = () => {
      const step = runSlice(job.work);
      if (step.done) {
        setLatest({ job, result: step.value });
      } else {
        port2.postMessage(null);
      }
    };
    port2.postMessage(null);
    return () => {
      port1.onmessage = null;
      port1.close();
    };
  }, [job]);

  return job.first.done
    ? { result: job.first.value, busy: false }
    : { result: latest?.result, busy: latest?.job !== job };
}
