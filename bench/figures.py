"""Sums up the rounds of a benchmark as figures, and lays those out as a Markdown table."""

from collections.abc import Callable
from dataclasses import dataclass
from statistics import median
from typing import Generic, TypeVar

Trial = TypeVar("Trial")


@dataclass(frozen=True)
class Figure(Generic[Trial]):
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


def table(title: str, figures: list[Figure[Trial]], trials_by_row: dict[str, list[Trial]]) -> str:
    headings = [title, *(figure.heading for figure in figures)]
    rows = [
        [name, *(figure.cell(trials) for figure in figures)]
        for name, trials in trials_by_row.items()
    ]
    return markdown(headings, rows)


def markdown(headings: list[str], rows: list[list[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(headings, *rows, strict=True)]
    rule = ["-" * width for width in widths]
    return "\n".join(
        f"| {' | '.join(map(str.ljust, row, widths))} |" for row in [headings, rule, *rows]
    )
