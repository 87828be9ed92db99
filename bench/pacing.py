"""Finds the highest rate at which a contender records every call."""

import math
import sys

from trial import Contender, Trial, run_trial

HALVINGS = 3
STEP_DOWN = 0.85
MOST_STEPS_DOWN = 10


class Pacer:
    def __init__(self, contender: Contender, seconds: int) -> None:
        self._contender = contender
        self._seconds = seconds
        self._rate: float | None = None

    def trial(self, unpaced: Trial) -> Trial:
        """One in which nothing was lost, if there is such a rate. The first call searches."""
        if not unpaced.lost_calls:
            return unpaced
        if self._rate is None and (found := self._search(unpaced)):
            return found
        for _ in range(MOST_STEPS_DOWN):
            if not (trial := self._try(self._rate)).lost_calls:
                break
            self._rate *= STEP_DOWN
        return trial

    def _search(self, unpaced: Trial) -> Trial | None:
        """Looks between what was forwarded and what was stored of that, or somewhat less."""
        high = unpaced.calls_a_second
        self._rate = max(1, high * unpaced.share_recorded * STEP_DOWN)
        # With less to forward, the recorder has more of the processors, but not without end.
        high = min(high, self._rate * 3)
        best = None
        for _ in range(HALVINGS):
            middle = math.sqrt(self._rate * high)
            if (trial := self._try(middle)).lost_calls:
                high = middle
            else:
                self._rate, best = middle, trial
        return best

    def _try(self, rate: float) -> Trial:
        trial = run_trial(self._contender, self._seconds, rate)
        print(f"  paced at {rate:,.0f} calls/s: {trial.share_recorded:.1%}", file=sys.stderr)
        return trial
