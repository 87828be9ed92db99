"""Turns the proxies' trials into a table for each workload."""

import figures
from figures import Figure
from trial import Trial
from workloads import LARGE_REPLIES, LATENCY, THROUGHPUT, Workload

BASELINE = "nginx"


def _share_recorded(trial: Trial) -> float | None:
    # Calls still in flight when wrk stops are recorded but not counted by wrk.
    return trial.recording and min(trial.recording.calls / trial.load.calls, 1)


HEADLINES = {
    THROUGHPUT: Figure("Calls/s", lambda trial: trial.load.calls / trial.load.seconds),
    LATENCY: Figure("p50 µs", lambda trial: trial.load.p50_us),
    LARGE_REPLIES: Figure("MB/s", lambda trial: trial.load.bytes / trial.load.seconds / 1e6),
}

COSTS = [
    Figure("Idle MiB", lambda trial: trial.idle_mib, ".1f"),
    Figure("Peak MiB", lambda trial: trial.peak_mib, ".1f"),
    Figure("Seconds to stop", lambda trial: trial.stop_seconds, ".2f"),
    Figure("Recorded, worst round", _share_recorded, ".1%", min),
]


def table(workload: Workload, trials_by_proxy: dict[str, list[Trial]]) -> str:
    headline = HEADLINES[workload]
    baseline = headline.of(trials_by_proxy[BASELINE])
    ratio = Figure(f"× {BASELINE}", lambda trial: headline.read(trial) / baseline, ".2f")
    return figures.table(workload.name, [headline, ratio, *COSTS], trials_by_proxy)
