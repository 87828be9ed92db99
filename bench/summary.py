"""Gathers Staple's figure from each part for the closing table, and what makes a run fail."""

from dataclasses import dataclass, field

from figures import markdown


@dataclass
class Summary:
    rows: list[list[str]] = field(default_factory=list)
    failures: list[str] = field(default_factory=list)
    # Each figure with the trial that it is from.
    idle_mib: list[tuple[float, str]] = field(default_factory=list)
    peak_mib: list[tuple[float, str]] = field(default_factory=list)

    def compare(self, what: str, figure: float, other: str, others_figure: float | None) -> None:
        if others_figure is None:
            self.rows.append([what, f"{figure:,.0f}", "", ""])
        else:
            ratio = f"{figure / others_figure:.2f} ×"
            self.rows.append([what, f"{figure:,.0f}", f"{other}, {others_figure:,.0f}", ratio])

    def conclude(self) -> None:
        # An idle figure is of the first part that ran: the probe makes it depend on the server.
        memory = [("Idle", idle) for idle in self.idle_mib[:1]]
        memory += [("Peak", peak) for peak in sorted(self.peak_mib)[-1:]]
        rows = [[f"{what} MiB ({where})", f"{mib:.1f}", "", ""] for what, (mib, where) in memory]
        if self.rows:
            print(f"\n{markdown(['Summary', 'Staple', 'Beside', 'Ratio'], self.rows + rows)}")
        if self.failures:
            raise SystemExit("\n".join(f"error: {failure}" for failure in self.failures))
