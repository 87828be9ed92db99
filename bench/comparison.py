"""Runs contenders in interleaved rounds, prints their table, and reports Staple's figure."""

import sys
from collections import defaultdict
from dataclasses import dataclass, replace

from figures import Figure, table
from options import Options
from pacing import Pacer
from summary import Summary
from trial import Contender, Trial, run_trial

STAPLE = "Staple"
PACED = "Staple, all recorded"

CALLS_A_SECOND = Figure("Calls/s", lambda trial: trial.calls_a_second)
IDLE = Figure("Idle MiB", lambda trial: trial.idle_mib, ".1f")
PEAK = Figure("Peak MiB", lambda trial: trial.peak_mib, ".1f", max)
COSTS = [
    IDLE,
    PEAK,
    Figure("Seconds to stop", lambda trial: trial.stop_seconds, ".2f"),
    Figure("Recorded", lambda trial: trial.share_recorded, ".1%", min),
]


@dataclass(frozen=True)
class Comparison:
    title: str
    headline: Figure[Trial]
    baseline: str
    # Each with the seconds of its trials.
    contenders: list[tuple[Contender, int]]
    # The load can outrun any store, so Staple gets a second row, at the most that it records.
    paced: bool = False


def _until_stored(trial: Trial) -> Trial:
    """Counts the time to store the backlog, or a short trial would measure the buffer's size."""
    load = replace(trial.load, seconds=trial.load.seconds + trial.stop_seconds)
    return replace(trial, load=load)


def _run_rounds(comparison: Comparison, options: Options) -> dict[str, list[Trial]]:
    trials = defaultdict(list)
    pacer = None

    def note(name: str, trial: Trial) -> None:
        trials[name].append(trial)
        figure = f"{comparison.headline.heading} {comparison.headline.cell([trial])}"
        print(f"Round {len(trials[name])}, {comparison.title}, {name}: {figure}", file=sys.stderr)

    for _ in range(options.rounds):
        for contender, own_seconds in comparison.contenders:
            seconds = options.seconds or own_seconds
            note(contender.name, trial := run_trial(contender, seconds))
            if comparison.paced and contender.name == STAPLE:
                pacer = pacer or Pacer(contender, seconds)
                note(PACED, _until_stored(pacer.trial(trial)))
    return dict(trials)


def compare(comparison: Comparison, options: Options, summary: Summary) -> None:
    trials = _run_rounds(comparison, options)
    title, headline, other = comparison.title, comparison.headline, comparison.baseline
    baseline = headline.of(trials[other]) if other in trials else None
    ratio = Figure(f"× {other}", lambda trial: baseline and headline.read(trial) / baseline, ".2f")
    print(f"\n{table(title, [headline, ratio, *COSTS], trials)}")

    counted = trials[PACED if comparison.paced else STAPLE]
    summary.compare(f"{title}: {headline.heading}", headline.of(counted), other, baseline)
    summary.idle_mib.append((IDLE.of(trials[STAPLE]), title))
    summary.peak_mib.append((PEAK.of(trials[STAPLE] + counted), title))
    if any(trial.lost_calls for trial in counted):
        summary.failures.append(f"{title}: Staple lost calls, so its figure does not count.")
