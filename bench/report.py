"""Turns trials into a Markdown table for each workload."""

from collections.abc import Callable
from dataclasses import dataclass
from statistics import median

from trial import Trial
from workloads import LARGE_REPLIES, LATENCY, THROUGHPUT, Workload

BASELINE = "nginx"


@dataclass(frozen=True)
class Figure:
    heading: str
    read: Callable[[Trial], float | None]
    format: str = ",.0f"
    across_rounds: Callable[[list[float]], float] = median

    def of(self, trials: list[Trial]) -> float | None:
        values = [self.read(trial) for trial in trials]
        return None if None in values else self.across_rounds(values)

    def cell(self, trials: list[Trial]) -> str:
        value = self.of(trials)
        return "" if value is None else format(value, self.format)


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
    headings = [workload.name, headline.heading, f"× {BASELINE}", *(cost.heading for cost in COSTS)]
    rows = [
        [
            name,
            headline.cell(trials),
            f"{headline.of(trials) / baseline:.2f}",
            *(cost.cell(trials) for cost in COSTS),
        ]
        for name, trials in trials_by_proxy.items()
    ]
    widths = [max(map(len, column)) for column in zip(headings, *rows, strict=True)]
    rule = ["-" * width for width in widths]
    return "\n".join(
        f"| {' | '.join(map(str.ljust, row, widths))} |" for row in [headings, rule, *rows]
    )
