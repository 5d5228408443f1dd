"""Each result's speed-up over a baseline, for lists and pivots."""

from collections.abc import Sequence
from dataclasses import dataclass

from cudacost.analysis.baseline import Baseline, is_speed
from cudacost.analysis.ranking import SPEED_UP
from cudacost.analysis.results import Result
from cudacost.analysis.spread import Spread
from cudacost.model.units import format_number
from cudacost.output.table import Column, Entry, filled


@dataclass(frozen=True, slots=True)
class Gains:
    """`name` is `speedup`, or `ratio` where the metric is no time or rate."""

    baseline: Baseline
    metric: str
    name: str
    has_intervals: bool

    def of(self, result: Result | None) -> Spread | None:
        """Give None for the baseline itself, and where either side has no number."""
        return self.baseline.gain(result, self.metric) if result else None

    def numbers(self, result: Result | None) -> dict[str, float | None]:
        """Give the gain and the ends of its interval, which one process does not have."""
        gain = self.of(result)
        has_ends = gain and self.has_intervals and gain.count > 1
        low, high = (gain.low, gain.high) if gain and has_ends else (None, None)
        value = gain.value if gain else None
        return {self.name: value, f"{self.name}_low": low, f"{self.name}_high": high}

    def columns(
        self, results: Sequence[Result | None], heading: str = "", *, exact: bool = False
    ) -> list[Column]:
        """Give one column for people, or up to three of bare numbers."""
        found = list(map(self.numbers, results))
        if exact:
            cells = {key: [each[key] for each in found] for key in self.numbers(None)}
            return filled(*(Column(f"{heading} {key}".lstrip(), x) for key, x in cells.items()))
        if not any(each[self.name] for each in found):
            return []
        entries = [
            Entry("baseline") if x and self.baseline.holds(x) else factor_entry(*each.values())
            for x, each in zip(results, found, strict=True)
        ]
        return [Column(f"{heading} {self.name}".lstrip(), entries, is_quantity=True)]


def gains_over(
    baseline: Baseline, results: Sequence[Result], metric: str, *, intervals: bool
) -> Gains:
    """Name the gains after what the metric measures."""
    return Gains(baseline, metric, SPEED_UP if is_speed(results, metric) else "ratio", intervals)


def factor_entry(value: float | None, low: float | None, high: float | None) -> Entry:
    """Spell a factor and its interval."""
    if value is None:
        return Entry()
    ends = "" if low is None or high is None else f" [{format_factor(low)}, {format_factor(high)}]"
    return Entry(f"{format_factor(value)}×{ends}", value)


def format_factor(value: float) -> str:
    """Give a digit more where three would hide a change of under 1%."""
    return f"{value:.3f}" if 0.1 <= value < 10 else format_number(value)
